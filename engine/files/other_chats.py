"""Other programs' chats, as the lines of SillyTavern's."""

import html
from typing import Any

from engine.translation import gettext as _

from .documents import FileError, Json, Warnings
from .fields import Fields

NEW_CHAT = "starts_another_chat"  # on a line, in a file that holds several
_OPENING = "<|BEGIN-VISIBLE-CHAT|>"  # in the player's place, before a greeting


def as_lines(document: Json, warnings: Warnings) -> list[Json] | None:
    """None if it is not such a chat."""
    for read in (_agnai, _character_ai, _text_generation_webui):
        if (lines := read(Fields(document, warnings), warnings)) is not None:
            if not lines:
                raise FileError(_("This chat has no messages."))
            return lines
    return None


def _listed(value: Any, kind: type = dict) -> list[Any]:
    return [item for item in value if isinstance(item, kind)] if isinstance(value, list) else []


def _agnai(chat: Fields, warnings: Warnings) -> list[Json] | None:
    messages = _listed(chat.data.get("messages"))
    is_empty_chat = chat.data.get("messages") == [] and "sampleChat" in chat.data
    if not (is_empty_chat or any("msg" in message for message in messages)):
        return None
    return [
        {
            "is_user": bool(message.get("userId")),
            "name": message.get("name") or message.get("handle"),
            "mes": message.get("msg"),
            "send_date": message.get("createdAt"),
        }
        for message in messages
    ]


def _character_ai(dump: Fields, warnings: Warnings) -> list[Json] | None:
    if not isinstance(outer := dump.data.get("histories"), dict):
        return None
    histories = [_listed(history.get("msgs")) for history in _listed(outer.get("histories"))]
    lines: list[Json] = []
    for history in filter(None, histories):
        for place, message in enumerate(history):
            sender = Fields(message, warnings).within("src")
            line = {"is_user": sender.flag("is_human"), "name": sender.text("name")}
            is_another = {NEW_CHAT: True} if lines and not place else {}
            lines.append({**line, "mes": message.get("text"), **is_another})
    return lines


def _text_generation_webui(chat: Fields, warnings: Warnings) -> list[Json] | None:
    exact, visible = (
        _listed(chat.get(*names), list)
        for names in (("internal", "data"), ("visible", "data_visible"))
    )
    if not (visible or (exact and "internal" in chat.data)):
        return None
    return [
        {"is_user": is_user, "mes": text if exact else html.unescape(text)}
        for pair in exact or visible
        for is_user, text in zip((True, False), pair, strict=False)
        if isinstance(text, str) and text and text != _OPENING
    ]
