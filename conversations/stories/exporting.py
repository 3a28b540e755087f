"""A conversation as a file: what the player sees, and in JSONL its swipes too."""

import json
from collections import defaultdict
from collections.abc import Iterator
from itertools import chain
from typing import Any

from django.db.models import QuerySet

from common.batches import batches_of, in_batches
from conversations.models import Conversation, Message
from conversations.models.story import VISIBLE
from engine.files.story_extras import StoryExtras, written_cues
from engine.markers.editing import placed_cues

from .filed_memory import filed

_SWIPE_DETAILS = ("gen_started", "gen_finished", "extra")


def jsonl_pieces(conversation: Conversation) -> Iterator[str]:
    """SillyTavern's format. Cues are kept apart from the text, where it would show them."""
    metadata = conversation.source.get("chat_metadata")
    header = {
        **conversation.source,
        "user_name": conversation.user_name,
        "character_name": conversation.character.name,
        "chat_metadata": {
            **(metadata if isinstance(metadata, dict) else {}),
            "note_prompt": conversation.note,
            **_extras(conversation).written(),
        },
    }
    yield json.dumps(header, ensure_ascii=False) + "\n"
    for batch in batches_of(_said(conversation.path()), "depth"):
        beside = conversation.messages.filter(depth__range=(batch[0].depth, batch[-1].depth))
        others = defaultdict(list)
        for other in _said(beside.filter(is_shown=False)):
            others[other.parent_id].append(other)
        for message in batch:
            siblings = sorted([message, *others[message.parent_id]], key=lambda m: m.pk)
            yield json.dumps(_line(conversation, message, siblings), ensure_ascii=False) + "\n"


def markdown_pieces(conversation: Conversation) -> Iterator[str]:
    said = (f"\n**{name}**\n\n{text}\n" for name, text in _speeches(conversation))
    for piece in chain([f"# {conversation.name}\n"], said):
        # Other viewers run the HTML in Markdown, and fetch its images.
        yield piece.replace("<", "&lt;").replace("![", "!\\[")


def text_pieces(conversation: Conversation) -> Iterator[str]:
    return (f"{name}: {text}\n\n" for name, text in _speeches(conversation))


def as_jsonl(conversation: Conversation) -> str:
    return "".join(jsonl_pieces(conversation))


def as_markdown(conversation: Conversation) -> str:
    return "".join(markdown_pieces(conversation))


def as_text(conversation: Conversation) -> str:
    return "".join(text_pieces(conversation))


PIECES = {"jsonl": jsonl_pieces, "md": markdown_pieces, "txt": text_pieces}
FORMATS = {"jsonl": as_jsonl, "md": as_markdown, "txt": as_text}


def _extras(conversation: Conversation) -> StoryExtras:
    extras = StoryExtras(
        title=conversation.title,
        facts=conversation.facts,
        persona=conversation.persona.name if conversation.persona else "",
        offers_bubbles=conversation.offers_bubbles,
        tracks_state=conversation.tracks_state,
        first_state=conversation.first_state,
    )
    return filed(conversation, _said(conversation.path()), extras)


def _said(messages: QuerySet[Message]) -> QuerySet[Message]:
    return messages.filter(VISIBLE).exclude(text="")


def _speeches(conversation: Conversation) -> Iterator[tuple[str, str]]:
    for message in in_batches(_said(conversation.path()).defer("source"), "depth"):
        yield conversation.speaker_of(message), message.display_text


def _line(conversation: Conversation, message: Message, siblings: list[Message]) -> dict[str, Any]:
    line = {
        "name": conversation.speaker_of(message),
        "extra": {},
        **message.source,
        "is_user": not message.is_reply,
        "is_system": message.is_aside,
        "send_date": _date(message),
        "mes": message.display_text,
        **written_cues(placed_cues(message.text)),
    }
    swipes = [sibling for sibling in siblings if sibling.role == message.role]
    if len(swipes) > 1:
        line["swipes"] = [swipe.display_text for swipe in swipes]
        line["swipe_id"] = swipes.index(message)
        line["swipe_info"] = [
            {
                "send_date": _date(swipe),
                **{k: v for k, v in swipe.source.items() if k in _SWIPE_DETAILS},
                **written_cues(placed_cues(swipe.text)),
            }
            for swipe in swipes
        ]
    return line


def _date(message: Message) -> str:
    return message.created.isoformat(timespec="milliseconds").replace("+00:00", "Z")
