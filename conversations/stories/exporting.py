"""A conversation as a file: what the player sees, and in JSONL its swipes too."""

import json
from collections import defaultdict
from typing import Any

from conversations.models import Conversation, Message
from conversations.models.story import VISIBLE

_SWIPE_DETAILS = ("gen_started", "gen_finished", "extra")


def as_jsonl(conversation: Conversation) -> str:
    """SillyTavern's format. Cues are left out, since it would show them."""
    metadata = conversation.source.get("chat_metadata")
    header = {
        **conversation.source,
        "user_name": conversation.user_name,
        "character_name": conversation.character.name,
        "chat_metadata": {
            **(metadata if isinstance(metadata, dict) else {}),
            "note_prompt": conversation.note,
        },
    }
    siblings = defaultdict(list)
    for message in conversation.messages.filter(VISIBLE).exclude(text="").order_by("depth", "pk"):
        siblings[message.parent_id].append(message)
    lines = [
        _line(conversation, m, group) for group in siblings.values() for m in group if m.is_shown
    ]
    return "".join(json.dumps(line, ensure_ascii=False) + "\n" for line in (header, *lines))


def as_markdown(conversation: Conversation) -> str:
    said = (f"**{name}**\n\n{text}" for name, text in _said(conversation))
    # Other viewers run the HTML in Markdown, and fetch its images.
    whole = "\n\n".join([f"# {conversation.name}", *said])
    return whole.replace("<", "&lt;").replace("![", "!\\[") + "\n"


def as_text(conversation: Conversation) -> str:
    return "".join(f"{name}: {text}\n\n" for name, text in _said(conversation))


FORMATS = {"jsonl": as_jsonl, "md": as_markdown, "txt": as_text}


def _said(conversation: Conversation) -> list[tuple[str, str]]:
    visible = conversation.path().filter(VISIBLE).exclude(text="").defer("source")
    return [(conversation.speaker_of(message), message.display_text) for message in visible]


def _line(conversation: Conversation, message: Message, siblings: list[Message]) -> dict[str, Any]:
    line = {
        "name": conversation.speaker_of(message),
        "extra": {},
        **message.source,
        "is_user": not message.is_reply,
        "is_system": message.is_aside,
        "send_date": _date(message),
        "mes": message.display_text,
    }
    swipes = [sibling for sibling in siblings if sibling.role == message.role]
    if len(swipes) > 1:
        line["swipes"] = [swipe.display_text for swipe in swipes]
        line["swipe_id"] = swipes.index(message)
        line["swipe_info"] = [
            {
                "send_date": _date(swipe),
                **{k: v for k, v in swipe.source.items() if k in _SWIPE_DETAILS},
            }
            for swipe in swipes
        ]
    return line


def _date(message: Message) -> str:
    return message.created.isoformat(timespec="milliseconds").replace("+00:00", "Z")
