"""Text chunks in a PNG, where cards are kept."""

import struct
import zlib
from collections.abc import Iterator, Mapping
from itertools import takewhile

from engine.translation import gettext as _

from .archives import FREE_BYTES, MAX_GROWTH
from .documents import MAX_JSON_BYTES, FileError

SIGNATURE = b"\x89PNG\r\n\x1a\n"
MAX_CHUNKS = 100_000
_TEXT_KINDS = (b"tEXt", b"zTXt", b"iTXt")


def read_texts(data: bytes) -> dict[str, bytes]:
    texts = {}
    allowance = most = min(MAX_JSON_BYTES, FREE_BYTES + len(data) * MAX_GROWTH)
    for kind, body in _chunks(data):
        if kind not in _TEXT_KINDS:
            continue
        keyword, _nul, text = body.partition(b"\0")
        is_packed = kind == b"zTXt" or (kind == b"iTXt" and text[:1] == b"\1")
        if kind != b"tEXt":
            text = text[1:] if kind == b"zTXt" else text[2:].split(b"\0", 2)[-1]
        if is_packed:
            try:
                text = zlib.decompressobj().decompress(text, allowance + 1)
            except zlib.error:
                continue
            if (allowance := allowance - len(text)) < 0:
                raise FileError(
                    _("A picture's text can unpack to {} MB at most.").format(most >> 20)
                )
        texts[keyword.decode("latin-1")] = text
    return texts


def with_texts(png: bytes, texts: Mapping[str, bytes]) -> bytes:
    """The picture with these text chunks in place of any card that it had."""
    kept = [(kind, body) for kind, body in _whole(png) if not _is_card(kind, body)]
    added = [(b"tEXt", key.encode("latin-1") + b"\0" + text) for key, text in texts.items()]
    return SIGNATURE + b"".join(
        struct.pack(">I", len(body)) + kind + body + struct.pack(">I", zlib.crc32(kind + body))
        for kind, body in (*kept, *added, (b"IEND", b""))
    )


def without_cards(picture: bytes) -> bytes:
    """Or an export would carry the card as it once was, inside its own portrait."""
    return with_texts(picture, {}) if picture.startswith(SIGNATURE) else picture


def _whole(png: bytes) -> Iterator[tuple[bytes, bytes]]:
    return takewhile(lambda chunk: chunk[0] != b"IEND", _chunks(png))


def _is_card(kind: bytes, body: bytes) -> bool:
    return kind in _TEXT_KINDS and body[:5].lower().startswith((b"chara", b"ccv3"))


def _chunks(data: bytes) -> Iterator[tuple[bytes, bytes]]:
    position = len(SIGNATURE)
    for _count in range(MAX_CHUNKS):
        if position + 8 > len(data):
            return
        length, kind = struct.unpack_from(">I4s", data, position)
        yield kind, data[position + 8 : position + 8 + length]
        position += length + 12
    raise FileError(_("A PNG can have {:,} chunks at most.").format(MAX_CHUNKS))
