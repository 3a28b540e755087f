"""Gives each character's lore a book, and reads what its card kept that now has an effect."""

from dataclasses import asdict

from django.db import migrations

from engine.files.card import card_fields
from engine.files.documents import Warnings
from engine.files.lorebook import read_entry
from engine.files.scripts import is_script

RULES = (
    *("also_keys", "unless_keys", "only_by_others", "scan_depth", "depth", "probability", "group"),
    *("group_weight", "leads_group", "delay", "sticky", "cooldown", "every", "greeting"),
)


def shelve(apps, schema_editor):
    characters, books = (apps.get_model("characters", n).objects for n in ("Character", "Lorebook"))
    for pk in list(characters.values_list("pk", flat=True)):
        character = characters.get(pk=pk)
        entries = list(character.lore.all())
        if entries:
            book = books.create(name=character.name, owner_id=character.owner_id, home=character)
            character.lore.update(book=book)
        for entry in filter(lambda entry: entry.source, entries):
            meant = asdict(read_entry(entry.source, Warnings()))
            rules = {name: meant[name] for name in RULES}
            decorators = str(entry.source.get("content")).split()
            if "@@activate" in decorators:
                rules["constant"] = True
            elif "@@dont_activate" in decorators:
                rules["enabled"] = False
            character.lore.filter(pk=entry.pk).update(**rules)

        extensions = card_fields(character.card, Warnings()).within("extensions")
        scripts = extensions.data.get("regex_scripts")
        characters.filter(pk=pk).update(
            depth_prompt=extensions.within("depth_prompt").text("prompt"),
            regex_scripts=list(filter(is_script, scripts)) if isinstance(scripts, list) else [],
            awaited_book="" if entries else extensions.text("world")[:200],
        )


class Migration(migrations.Migration):
    dependencies = [("characters", "0004_lorebooks")]
    operations = [migrations.RunPython(shelve, migrations.RunPython.noop)]
