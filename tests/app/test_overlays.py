import pytest
from django.core.exceptions import ValidationError

from characters.exporting import export_card
from characters.importing import import_card, import_pack
from characters.models import Character, Picture
from characters.starters import add_newer_art
from engine.files.documents import Warnings
from engine.files.recognise import recognise
from tests.support import cards


def names(character, kind):
    return set(character.pictures.filter(kind=kind).values_list("name", flat=True))


def test_the_model_is_told_of_places_and_not_of_overlays(mara):
    assert mara.scene.name == "harbour" and len(names(mara, "scene")) == 3
    assert "lamp_room" in (told := mara.cast("Sam").pictures) and "smile_talk" not in told
    assert set(mara.overlays_of(mara.portrait)) == {"blink", "talk"}


def test_they_survive_export_and_come_in_a_pack(mara):
    copy = import_card(recognise(export_card(mara, "charx", Warnings()), "mara.charx"))
    assert names(copy, "overlay") == names(mara, "overlay")
    pack = cards.as_zip(
        {f"{name}.png": cards.picture() for name in ("sad", "sad_talk", "small_talk")}
    )
    import_pack(recognise(pack, "pack.zip"), copy)
    assert names(copy, "overlay") - names(mara, "overlay") == {"sad_talk"}
    with pytest.raises(ValidationError, match="smile_blink"):
        Picture(name="eyes", kind="overlay").clean()


def test_an_older_site_gets_the_new_art_only_where_it_kept_ours(mara):
    whole = names(mara, "overlay")
    Picture.objects.filter(kind="overlay").delete()
    mara.pictures.filter(name="lamp_room").delete()
    mara.pictures.filter(name="smile").update(image=mara.scene.image.name)
    Picture.objects.filter(character__slug="tobin", name="neutral").delete()
    add_newer_art()
    assert names(mara, "overlay") == whole - {"smile_blink", "smile_talk"}
    assert "lamp_room" in names(mara, "scene")
    assert not names(Character.objects.get(slug="tobin"), "overlay")
