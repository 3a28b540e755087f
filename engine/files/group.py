"""SillyTavern's groups, which name their members by their cards' files."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from datetime import datetime
from pathlib import PurePosixPath

from engine.translation import gettext as _

from .documents import FileError, Json, Warnings
from .fields import Fields

SLUGS_KEY = "roleplay_slugs"
MAX_LISTED = 200  # members
_JOINED_CARDS = 1  # its mode that, like a scene, sends every card at once


@dataclass
class Group:
    name: str
    members: list[str]  # each card's file name
    muted: list[str] = field(default_factory=list)
    chats: list[str] = field(default_factory=list)  # their files' names, less the extension
    scenario: str = ""
    source: Json = field(default_factory=dict)
    slugs: dict[str, str] = field(default_factory=dict)  # by card, on the site that it came from


def is_group(document: Json) -> bool:
    signs = {"activation_strategy", "disabled_members", "chats", "chat_id"}
    return "members" in document and bool(signs & set(document))


def card_stem(filename: str) -> str:
    return PurePosixPath(filename).stem if filename.lower().endswith(".png") else filename


def read_group(document: Json, warnings: Warnings) -> Group:
    fields = Fields(document, warnings)
    members = list(dict.fromkeys(fields.texts("members")))
    if len(members) > MAX_LISTED:
        raise FileError(_("A group can list {} members at most.").format(MAX_LISTED))
    muted, chats = fields.texts("disabled_members"), fields.texts("chats")
    scenario = fields.within("chat_metadata").text("scenario")
    slugs = {card: fields.within(SLUGS_KEY).text(card) for card in members}
    return Group(fields.text("name"), members, muted, chats, scenario, fields.data, slugs)


def written_group(group: Group, created: datetime, chats: Sequence[str] = ()) -> Json:
    """`chats` replace its own. SillyTavern wants its file named after its `id`."""
    metadata = Fields(group.source, Warnings()).within("chat_metadata").data
    fresh_id = str(int(created.timestamp() * 1000))
    chats = chats or group.chats or [fresh_id]
    return {
        "id": fresh_id,
        "activation_strategy": 0,
        "generation_mode": _JOINED_CARDS,
        "allow_self_responses": False,
        **group.source,
        "name": group.name,
        "members": group.members,
        "disabled_members": group.muted,
        SLUGS_KEY: group.slugs,
        "chats": list(chats),
        "chat_id": chats[-1],
        "chat_metadata": {**metadata, "scenario": group.scenario},
    }
