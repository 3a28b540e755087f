"""Stores what a card, lorebook or picture pack holds. A failure leaves nothing behind."""

from collections.abc import Sequence
from pathlib import PurePosixPath
from typing import Any

from django.core.files.base import ContentFile
from django.db import transaction
from django.db.models import Model
from django.utils.translation import gettext as _

from accounts.models import User
from common.batches import Insert
from common.database import queued
from engine.files.card import NAMESPACE, Asset, book_settings, card_fields, read_card
from engine.files.documents import FileError, Warnings
from engine.files.fields import Fields
from engine.files.lorebook import MAX_ENTRIES, Entry, read_entries
from engine.files.recognise import Kind, Upload, is_picture
from engine.images import ImageError
from engine.markers import cue_name
from engine.markers.registry import MAX_CUE_NAME

from . import card_voices, revisions
from .models import Attachment, Character, Greeting, LoreEntry, Picture
from .pictures import set_image
from .slugs import first_free, free_slug
from .storing import name_files, with_files

MAX_PICTURES = 300
_SCENE_FOLDERS = {"background", "backgrounds", "bg", "scene", "scenes", "背景", "场景"}


def import_card(upload: Upload, owner: User | None = None) -> Character:
    """Always as a new character. With an `owner`, it is private."""
    card = read_card(upload.require(Kind.CARD))
    if card.settings["is_mature"]:
        upload.warnings.add(_("It is marked mature, so only players who opt in will see it."))
    # The slow parts come before the transaction.
    pictures, attachments = _prepare(card.assets, set(), upload.warnings)
    greetings = [Greeting(text=text, opening_lines=lines) for text, lines in card.greetings]
    parts = [_insert(rows) for rows in (greetings, _lore(card.lore), pictures, attachments)]

    voice = card_voices.find(card.voice, upload.warnings, may_add=owner is None)
    if voice:  # so that taking it off the character takes it off the card
        ours = card_fields(card.original, Warnings()).within("extensions").within(NAMESPACE)
        del ours.data["voice"]

    def write() -> Character:
        if voice and voice.pk is None:
            voice.save()
        character = Character.objects.create(
            **card.texts,
            **card.settings,
            slug=free_slug(card.texts["name"], is_private=owner is not None),
            tags=", ".join(card.tags)[:1000],
            owner=owner,
            voice=voice,
            card=card.original,
        )
        for part in parts:
            part.run(character.pk)
        return character

    return with_files([p.image for p in pictures] + [a.file for a in attachments], write)


def import_lorebook(upload: Upload, character: Character, author: User | None = None) -> int:
    """Adds to the character's lore, and returns how many entries the file has."""
    document = Fields(upload.require(Kind.LOREBOOK).documents[0], upload.warnings)
    book = document if "entries" in document.data else document.within("data")
    entries = read_entries(book.data, upload.warnings)
    usual = book_settings(Fields({}, Warnings()))
    wanted = {name: value for name, value in book_settings(book).items() if value != usual[name]}
    with revisions.recording(character, author):
        while True:
            present = list(character.lore.values_list("keys", "content"))
            known = set(present)
            new = [entry for entry in entries if (entry.keys, entry.content) not in known]
            if len(present) + len(new) > MAX_ENTRIES:
                raise FileError(
                    _("A character can have {} lore entries at most.").format(MAX_ENTRIES)
                )
            if queued(_add_lore, character, len(present), _insert(_lore(new)), wanted):
                break
    if len(new) < len(entries):
        upload.warnings.add(
            _("{} entries were there already, and were left as they are.").format(
                len(entries) - len(new)
            )
        )
    return len(entries)


def import_pack(upload: Upload, character: Character) -> int:
    """Each picture becomes an expression named after its file. Returns how many were added."""
    taken = set(character.pictures.values_list("name", flat=True))
    # A card's cover is named neutral for want of an expression, and makes way for a real one.
    neutral = character.pictures.filter(name="neutral").first()
    cover = neutral if neutral and neutral.source.get("name", "main") == "main" else None
    assets, new_name = [], ""
    for path, data in upload.require(Kind.PACK).files.items():
        name = PurePosixPath(path).stem
        if not is_picture(data):
            upload.warnings.add(_("{} is not a picture, and was left out.").format(path))
        elif cue_name(name) in taken - ({"neutral"} if cover else set()):
            upload.warnings.add(
                _("There is a picture named {} already, which was kept.").format(name)
            )
        else:
            source = {"name": name} if cue_name(name) == "neutral" else {}
            assets.append(Asset(name, data, _kind_in_pack(path), source))
    pictures = _prepare(assets, taken - {"neutral"}, upload.warnings)[0]
    if cover and any(picture.name == "neutral" for picture in pictures):
        new_name = first_free("main", taken | {picture.name for picture in pictures}, "_")
        upload.warnings.add(
            _("The earlier portrait is kept, and is now named {}.").format(new_name)
        )
    insert = _insert(pictures)

    def write() -> None:
        if cover and new_name:
            source = {**cover.source, "type": "icon", "name": "main"}
            character.pictures.filter(pk=cover.pk).update(name=new_name, source=source)
        if character.pictures.filter(name__in=[picture.name for picture in pictures]).exists():
            raise FileError(_("The character's pictures changed meanwhile. Add the file again."))
        insert.run(character.pk)

    with_files([picture.image for picture in pictures], write)
    return len(pictures)


def _kind_in_pack(path: str) -> str:
    """A folder named "no background" holds expressions."""
    *folders, name = map(cue_name, PurePosixPath(path).with_suffix("").parts)
    is_scene = _SCENE_FOLDERS.intersection(folders) or name.startswith("background")
    return Picture.Kind.SCENE if is_scene else Picture.Kind.EXPRESSION


def _lore(entries: list[Entry]) -> list[LoreEntry]:
    return [LoreEntry(**vars(entry)) for entry in entries]


def _insert(rows: Sequence[Model]) -> Insert:
    return Insert(rows, given_later="character_id")


@transaction.atomic
def _add_lore(character: Character, had: int, lore: Insert, settings: dict[str, Any]) -> bool:
    """False if another import was first, so that what is new must be worked out again."""
    row = Character.objects.filter(pk=character.pk)
    list(row.select_for_update(no_key=True).values_list("pk"))
    if character.lore.count() != had:
        return False
    if not had:
        row.update(**settings)
    lore.run(character.pk)
    return True


def _prepare(
    assets: list[Asset], taken: set[str], warnings: Warnings
) -> tuple[list[Picture], list[Attachment]]:
    if len(taken) + sum(bool(asset.kind) for asset in assets) > MAX_PICTURES:
        raise FileError(_("A character can have {} pictures at most.").format(MAX_PICTURES))
    pictures, attachments = [], []
    has_neutral = any(cue_name(asset.name) == "neutral" for asset in assets)
    for asset in assets:
        is_portrait = (
            asset.source.get("type") == "icon" and asset.name == "main" and not has_neutral
        )
        name = (
            "neutral"
            if is_portrait
            else cue_name(asset.name)[:MAX_CUE_NAME].rstrip("_") or "picture"
        )
        name = (
            name
            if name not in taken
            else first_free(name[: MAX_CUE_NAME - 4].rstrip("_"), taken, "_")
        )
        picture = Picture(name=name, kind=asset.kind, source=asset.source)
        if asset.kind:
            try:
                set_image(picture, asset.data)
                pictures.append(picture)
                taken.add(name)
            except ImageError as error:
                warnings.add(_("The picture {} was left out. {}").format(asset.name[:60], error))
        else:
            file = ContentFile(asset.data, "attachment")
            attachments.append(Attachment(name=asset.name[:255], source=asset.source, file=file))
    name_files([p.image for p in pictures] + [a.file for a in attachments])
    return pictures, attachments
