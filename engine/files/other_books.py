"""Other programs' lore entries, as a card's. What has no place there goes under `extensions`."""

from typing import Any

from .documents import Json, Warnings
from .fields import Fields

# A card's name for a field, and what NovelAI, Agnai, RisuAI and AI Dungeon call it.
_SPELLINGS = {
    "content": ("text", "entry", "value", "content"),
    "keys": ("keys", "keywords", "key"),
    "secondary_keys": ("secondkey",),
    "name": ("displayName", "name", "comment", "title"),
    "constant": ("forceActivation", "alwaysActive"),
    "insertion_order": ("insertorder", "weight"),
    "enabled": ("enabled",),
    "selective": ("selective",),
    "priority": ("priority",),
}
_SPELT = {spelling for spellings in _SPELLINGS.values() for spelling in spellings}


def is_entry(value: Any) -> bool:
    if not isinstance(value, dict):
        return False
    return all(value.keys() & _SPELLINGS[name] for name in ("content", "keys"))


def is_foreign(entry: Json) -> bool:
    is_risu = entry.keys() & {"secondkey", "insertorder", "alwaysActive"}
    return bool(is_risu or ("content" not in entry and entry.keys() & _SPELLINGS["content"]))


def as_card_entry(entry: Json) -> Json:
    fields = Fields(entry, Warnings())
    found = {name: fields.get(*spellings) for name, spellings in _SPELLINGS.items()}
    for name in ("keys", "secondary_keys"):
        found[name] = fields.texts(*_SPELLINGS[name], split=True)
    others = {name: value for name, value in entry.items() if name not in _SPELT}
    if (chance := fields.get("activationPercent")) is not None:
        others["probability"] = chance
    if (priority := fields.within("contextConfig").get("budgetPriority")) is not None:
        found["insertion_order"] = priority
    return {**{k: v for k, v in found.items() if v is not None}, "extensions": others}
