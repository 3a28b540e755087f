"""SillyTavern's chat files."""

import re
from contextlib import suppress
from dataclasses import dataclass, field, replace
from datetime import UTC, datetime
from typing import Any
from urllib.parse import unquote

from dateutil import parser as dates

from engine.markers.editing import Placed
from engine.translation import gettext as _

from .card import NAMESPACE
from .documents import FileError, Json, Warnings
from .fields import Fields
from .lorebook import MAX_TEXT
from .other_chats import NEW_CHAT
from .recognise import MAX_MESSAGES as MAX_MESSAGES  # released under this name
from .recognise import Upload, check_message_count
from .story_extras import CUES_KEY, StoryExtras, read_cues

_STAMP = re.compile(
    r"(\d{4})-(\d\d?)-(\d\d?) ?@ ?(\d\d?)h ?(\d\d?)m ?(\d\d?)s(?: ?(\d{1,3})ms)?", re.ASCII
)
_MILLISECONDS_FROM = 10**11
_OURS = ("mes", "swipes", "swipe_id", "swipe_info", CUES_KEY, NEW_CHAT)


@dataclass
class Version:
    text: str
    sent: datetime | None
    source: Json  # its other fields, kept for export
    cues: list[Placed] = field(default_factory=list)


@dataclass
class Exchange:
    """One place in the chat, with every swipe that it has."""

    is_user: bool
    is_aside: bool
    versions: list[Version]
    shown: int


@dataclass
class Chat:
    header: Json
    user_name: str
    character_name: str
    note: str
    exchanges: list[Exchange]
    extras: StoryExtras | None = None  # in a file from here
    summary: str = ""  # SillyTavern's, of the first `summarised` exchanges
    summarised: int = 0
    persona_key: str = ""  # the name of its picture, which tells namesakes apart
    scenario: str = ""  # this chat's own


def read_chats(upload: Upload) -> list[Chat]:
    """A Character.AI export can hold several."""
    documents = upload.documents
    starts = [n for n, line in enumerate(documents) if isinstance(line, dict) and NEW_CHAT in line]
    spans = zip([0, *starts], [*starts, None], strict=True)
    return [read_chat(replace(upload, documents=documents[start:end])) for start, end in spans]


def read_chat(upload: Upload) -> Chat:
    warnings = upload.warnings
    lines = [Fields(document, warnings) for document in upload.documents]
    header = lines.pop(0) if "mes" not in lines[0].data else Fields({}, warnings)
    exchanges = []
    names: dict[bool, list[str]] = {True: [], False: []}
    count, summary, summarised = 0, "", 0
    for line in lines:
        is_user = line.flag("is_user", default=line.text("name") == header.text("user_name") != "")
        if exchange := _exchange(line, is_user, warnings):
            exchanges.append(exchange)
            if memory := Fields(line.get("extra"), warnings).text("memory"):
                summary, summarised = memory, len(exchanges)
            names[is_user] += [line.text("name")] * (
                not exchange.is_aside and bool(line.text("name"))
            )
            check_message_count(count := count + len(exchange.versions))
        else:
            warnings.add(_("Lines with no text were left out."))
    if not exchanges:
        raise FileError(_("This chat has no messages."))
    if len(set(names[False])) > 1:
        warnings.add(_("Several characters speak in this chat. Here they all appear as one."))

    def name(is_user: bool, in_header: str) -> str:
        return next(iter(names[is_user]), header.text(in_header).replace("unused", ""))[:100]

    metadata = header.within("chat_metadata")
    ours = metadata.within(NAMESPACE)
    metadata.data.pop(NAMESPACE, None)
    if metadata.text("mes_example") or metadata.text("system_prompt"):
        warnings.add(_("This chat's own instructions and examples are kept, but not used."))
    return Chat(
        header.data,
        name(True, "user_name"),
        name(False, "character_name"),
        metadata.text("note_prompt"),
        exchanges,
        StoryExtras.read(ours) if ours.data else None,
        summary,
        summarised,
        metadata.text("persona") or _avatar_of_player(lines),
        metadata.text("scenario"),
    )


def _avatar_of_player(lines: list[Fields]) -> str:
    """As `User Avatars/a.png`, or `/thumbnail?type=persona&file=a.png`."""
    last = next((line for line in reversed(lines) if line.flag("is_user")), None)
    return unquote(re.split("[/=]", last.text("force_avatar"))[-1]) if last else ""


def read_date(value: Any) -> datetime | None:
    """A date with no zone is taken as UTC: the file does not say where it was written."""
    text = str(value).strip()[:100]
    with suppress(ValueError, OverflowError, OSError):
        if re.fullmatch(r"\d{9,14}(\.\d*)?", text):
            number = float(text)
            return datetime.fromtimestamp(
                number / (1000 if number > _MILLISECONDS_FROM else 1), UTC
            )
        if stamp := _STAMP.fullmatch(text):
            year, month, day, hour, minute, second, ms = (int(part or 0) for part in stamp.groups())
            return datetime(year, month, day, hour, minute, second, ms * 1000, UTC)
        # Only spellings in which day and month cannot be mistaken for each other.
        if re.match(r"\d{4}[-/]|.*[A-Za-z]{3}.*\d{4}", text):
            moment = dates.parse(text, tzinfos=lambda name, offset: offset or 0)
            return moment.replace(tzinfo=moment.tzinfo or UTC).astimezone(UTC)
    return None


def _exchange(line: Fields, is_user: bool, warnings: Warnings) -> Exchange | None:
    def text_of(value: Any) -> str:  # Chub wraps it in an object
        text = Fields(value if isinstance(value, dict) else {"message": value}, warnings).text(
            "message"
        )
        if len(text) > MAX_TEXT:
            raise FileError(_("A message can be {:,} characters long at most.").format(MAX_TEXT))
        return text

    def listed(name: str) -> list[Any]:
        return found if isinstance(found := line.get(name), list) else []

    sent = read_date(line.get("send_date"))
    if sent is None and line.get("send_date") is not None:
        warnings.add(
            _("Some dates could not be read. Those messages have the date of the one before.")
        )
    source = {key: value for key, value in line.data.items() if key not in _OURS}
    details = dict(enumerate(listed("swipe_info")))
    versions = []
    for index, swipe in enumerate(listed("swipes")):
        detail = Fields(details.get(index), warnings)
        cues, its_date = read_cues(detail), read_date(detail.get("send_date")) or sent
        detail.data.pop(CUES_KEY, None)
        versions.append(Version(text_of(swipe), its_date, source | detail.data, cues))
    # `mes` is what was on screen, whatever the swipe at its place says.
    shown = Version(text_of(line.get("mes")), sent, source, read_cues(line))
    texts = [version.text for version in versions]
    place = line.number("swipe_id", default=-1)
    if not 0 <= place < len(versions):
        place = texts.index(shown.text) if shown.text in texts else len(versions)
    if shown.text:
        versions[place : place + 1] = [shown]
    kept = [version for version in versions if version.text]
    position = next((i for i, version in enumerate(kept) if version is shown), 0)
    return Exchange(is_user, line.flag("is_system"), kept, position) if kept else None
