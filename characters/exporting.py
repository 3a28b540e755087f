import time

from django.utils.translation import gettext as _

from engine.files.card import PICTURE_KINDS, TEXTS, Asset, Card, card_fields
from engine.files.card_export import write_card
from engine.files.documents import Warnings
from engine.files.lorebook import Entry
from engine.markers import cue_name
from engine.reading import plain

from . import card_voices
from .files import read
from .lorebooks import entries_of
from .models import Character, Picture

SETTINGS = (
    "language",
    "tagline",
    "is_mature",
    "tracked",
    "lore_scan_depth",
    "lore_budget",
    "lore_is_recursive",
)
_TYPES = {"expression": "emotion", "scene": "background", "pose": "x_pose", "overlay": "x_overlay"}


def export_card(character: Character, file_format: str, warnings: Warnings) -> bytes:
    card = Card(
        texts={name: getattr(character, name).replace("\r\n", "\n") for name in TEXTS},
        greetings=list(character.greetings.values_list("text", "opening_lines")),
        tags=character.tag_list,
        settings={name: getattr(character, name) for name in SETTINGS},
        lore=entries_of(character.lore.all()) + _linked_lore(character, warnings),
        assets=[
            *map(_asset, character.pictures.all()),
            *(Asset(a.name, read(a.file), source=a.source) for a in character.attachments.all()),
        ],
        original=character.card,
        voice=card_voices.describe(character.voice),
        depth_prompt=character.depth_prompt,
        scripts=character.regex_scripts,
    )
    return write_card(card, file_format, int(time.time()), warnings)


def _linked_lore(character: Character, warnings: Warnings) -> list[Entry]:
    """As in SillyTavern, a card carries a copy of the one book that it names."""
    world, entries = card_fields(character.card, Warnings()).within("extensions").text("world"), []
    for book in character.lorebooks.filter(owner=character.owner).exclude(home=character):
        if plain(book.name) == plain(world):
            entries += entries_of(book.entries.all())
        else:
            warnings.add(
                _("The lorebook {} is not in the card. Export it apart.").format(book.name)
            )
    return entries


def _asset(picture: Picture) -> Asset:
    source = {"type": _TYPES[picture.kind], **picture.source, "ext": "webp"}
    if PICTURE_KINDS.get(str(source["type"]), "scene") != picture.kind:
        source["type"] = _TYPES[picture.kind]
    is_portrait = picture.name == "neutral" and picture.kind == Picture.Kind.EXPRESSION
    if is_portrait and picture.source.get("name", "main") == "main":
        source |= {"type": "icon", "name": "main"}
    elif cue_name(str(source.get("name", ""))) != picture.name:
        source["name"] = picture.name
    return Asset(source["name"], read(picture.image), picture.kind, source)
