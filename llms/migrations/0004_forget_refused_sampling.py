"""One player's value could teach that a model takes no sampling. What is true is learnt again."""

from django.db import migrations

SAMPLING = ("temperature", "top_p", "top_k", "frequency_penalty", "presence_penalty")


def forget(apps, schema_editor):
    quirks = apps.get_model("llms", "Quirk").objects
    quirks.filter(name__in=[f"refuses:{name}" for name in SAMPLING]).delete()


class Migration(migrations.Migration):
    dependencies = [("llms", "0003_offers_and_keys")]

    operations = [migrations.RunPython(forget, migrations.RunPython.noop)]
