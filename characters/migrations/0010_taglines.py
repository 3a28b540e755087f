from django.db import migrations

from engine.files.tagline import tagline_from


def give_taglines(apps, schema_editor):
    """To imported cards. A character that was written here has no card."""
    characters = apps.get_model("characters", "Character").objects
    texts = ("name", "creator_notes", "description", "scenario", "personality")
    for pk in list(characters.filter(tagline="").exclude(card={}).values_list("pk", flat=True)):
        found = characters.filter(pk=pk)
        found.update(tagline=tagline_from(*found.values_list(*texts).get()))


class Migration(migrations.Migration):
    dependencies = (("characters", "0009_favourites_and_offers"),)
    operations = (migrations.RunPython(give_taglines, migrations.RunPython.noop),)
