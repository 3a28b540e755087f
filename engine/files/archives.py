"""Zip files, read into memory within limits. Their paths are only ever used as names."""

import io
import re
import zipfile
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from typing import IO

from engine.translation import gettext as _

from .documents import FileError

MAX_MEMBERS = 2000
MAX_UNPACKED_BYTES = 300 * 2**20
MAX_GROWTH, FREE_BYTES = 100, 8 * 2**20  # a file may unpack to so many times its size, and this
_MEMBER = b"PK\x01\x02"
_DIRECTORY_BYTES_EACH = 400
_UNNAMEABLE = re.compile("[:\0-\x1f\x7f\u202a-\u202e\ud800-\udfff]")
_LITTER = re.compile(r"|Thumbs\.db|desktop\.ini|\._.*|\.[^.]*")


def is_zip(data: bytes) -> bool:
    """Also true of a zip with a picture in front, as RisuAI writes them."""
    return data.startswith(b"PK") or (b"PK\x05\x06" in data[-66_000:] and _MEMBER in data)


def read_zip(data: bytes) -> dict[str, bytes]:
    with Archive(io.BytesIO(data), MAX_MEMBERS) as archive:
        if sum(archive.sizes.values()) > MAX_UNPACKED_BYTES:
            raise FileError(
                _("An archive can unpack to {} MB at most.").format(MAX_UNPACKED_BYTES >> 20)
            )
        _check_growth(len(data), sum(archive.sizes.values()))
        return {safe_path(name): archive.read(name, MAX_UNPACKED_BYTES) for name in archive.sizes}


class Archive:
    """One that is read a file at a time, and so may be far larger than memory."""

    def __init__(self, file: IO[bytes], most_files: int) -> None:
        too_many = FileError(_("An archive can hold {} files at most.").format(most_files))
        # Before the directory is read into memory. It is at the end, and each entry has a mark.
        file.seek(max(0, file.seek(0, io.SEEK_END) - most_files * _DIRECTORY_BYTES_EACH))
        if (
            sum(block.count(_MEMBER) for block in iter(lambda: file.read(2**20), b""))
            > 2 * most_files
        ):
            raise too_many
        with _damage_named():
            self._zip = zipfile.ZipFile(file, metadata_encoding="utf-8")  # macOS does not say so
        members = (member for member in self._zip.infolist() if not member.is_dir())
        named = ((whole_path(member.filename), member) for member in members)
        self._members = {name: member for name, member in named if not is_litter(name)}
        if len(self._members) > most_files:
            raise too_many
        self.sizes = {name: member.file_size for name, member in self._members.items()}

    def __enter__(self) -> "Archive":
        return self

    def __exit__(self, *error: object) -> None:
        self._zip.close()

    def read(self, name: str, most_bytes: int) -> bytes:
        if self.sizes[name] > most_bytes:
            raise FileError(_("A file can be {} MB at most.").format(most_bytes >> 20))
        _check_growth(self._members[name].compress_size, self.sizes[name])
        with _damage_named():
            return _read(self._zip, self._members[name])


def _check_growth(packed: int, unpacked: int) -> None:
    if unpacked > FREE_BYTES + packed * MAX_GROWTH:
        raise FileError(_("An archive can unpack to {} times its size at most.").format(MAX_GROWTH))


@contextmanager
def _damage_named() -> Iterator[None]:
    try:
        yield
    except FileError:
        raise
    except UnicodeDecodeError:
        problem = _(
            "The names in this archive are not UTF-8. Zip it again with UTF-8 names (in 7-Zip, the "
            "parameter cu=on), or choose its folder or files instead."
        )
        raise FileError(problem) from None
    except Exception:  # zipfile has no error class of its own for much of what can be wrong
        raise FileError(_("The archive is damaged or has a password.")) from None


def write_zip(files: Mapping[str, bytes]) -> bytes:
    output = io.BytesIO()
    with zipfile.ZipFile(output, "w", zipfile.ZIP_DEFLATED) as archive:
        for name, content in files.items():
            archive.writestr(name, content)
    return output.getvalue()


def whole_path(path: str) -> str:
    """Every name in it is kept, since a library links its files by them."""
    parts = _UNNAMEABLE.sub("_", path.replace("\\", "/")).split("/")
    return "/".join(part for part in parts if part.strip("."))


def safe_path(path: str) -> str:
    """One that stays inside the folder where someone unpacks our export."""
    return whole_path(path)[-200:].lstrip("./")


def _read(archive: zipfile.ZipFile, member: zipfile.ZipInfo) -> bytes:
    # Only these two can be unpacked a bounded amount at a time.
    if member.compress_type not in (zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED):
        raise FileError(_("The archive uses an unusual compression. Zip it again with Deflate."))
    with archive.open(member) as file:
        return file.read(member.file_size)


def is_litter(name: str) -> bool:
    return name.startswith("__MACOSX") or bool(_LITTER.fullmatch(name.rpartition("/")[2]))
