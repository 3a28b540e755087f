"""The site's scenes, which any character can stand in."""

from django.core.files.base import ContentFile
from django.db.models import QuerySet

from .files import read
from .models import Character, Picture
from .slugs import first_free

OFFERED = 48


def site_backdrops() -> QuerySet[Picture]:
    public = Character.objects.filter(
        owner=None, status=Character.Status.PUBLISHED, is_mature=False
    )
    return Picture.objects.filter(character__in=public, kind=Picture.Kind.SCENE, original=None)


def set_backdrop(character: Character, original: Picture | None) -> None:
    """It gets a copy, which is exported with it and outlives the original."""
    copies = character.pictures.exclude(original=None)
    if original and copies.filter(original=original).exists():
        return
    copies.delete()
    if original:
        taken = set(character.pictures.values_list("name", flat=True))
        character.pictures.create(
            name=first_free(original.name[:36], taken, "_"),
            kind=Picture.Kind.SCENE,
            image=ContentFile(read(original.image), "picture.webp"),
            original=original,
        )
