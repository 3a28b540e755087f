"""Imports and readings that were under way become jobs, which is how they now go on."""

import hashlib
import json

from django.db import migrations
from django.utils import timezone


def owe(apps, schema_editor):
    moves = apps.get_model("conversations", "Move").objects.filter(state__in=("waiting", "running"))
    readings = apps.get_model("conversations", "ChapterReading").objects.filter(failure="")
    owed = [("move_in", [str(move.pk)]) for move in moves]
    owed += [("read_chapters", [str(reading.conversation_id)]) for reading in readings]
    for kind, arguments in owed:
        apps.get_model("common", "Job").objects.get_or_create(
            key=hashlib.sha256(json.dumps([kind, arguments]).encode()).hexdigest(),
            defaults={"kind": kind, "arguments": arguments, "lapses": timezone.now()},
        )


class Migration(migrations.Migration):
    dependencies = [
        ("common", "0001_initial"),
        ("conversations", "0017_typed_speakers_stay_text"),
    ]

    operations = [migrations.RunPython(owe, migrations.RunPython.noop)]
