"""Notes which starters a site has never had, so that they come however often a start is killed."""

from django.db import migrations, models

DELETION = 3


def owe(apps, schema_editor):
    # Django makes content types as a migrate ends, which is when the starters used to come.
    ended = apps.get_model("contenttypes", "ContentType").objects.filter(app_label="characters")
    log = apps.get_model("admin", "LogEntry").objects.filter(content_type__in=ended)
    has_voices = apps.get_model("characters", "Voice").objects.exists()
    has_own = apps.get_model("characters", "Character").objects.filter(owner=None).exists()
    is_bare = not (has_voices or has_own or log.filter(action_flag=DELETION).exists())
    owed = ["characters"] * is_bare
    if owed or not ended.filter(model="scene").exists():
        owed += ["art", "scene"]
    for name in owed:
        apps.get_model("characters", "OwedStarter").objects.create(name=name)


class Migration(migrations.Migration):
    dependencies = [
        ("admin", "0003_logentry_add_action_flag_choices"),
        ("characters", "0013_scenes"),
        ("contenttypes", "0002_remove_content_type_name"),
    ]

    operations = [
        migrations.CreateModel(
            name="OwedStarter",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("name", models.CharField(max_length=20, unique=True)),
            ],
            options={"default_permissions": ()},
        ),
        migrations.RunPython(owe, migrations.RunPython.noop),
    ]
