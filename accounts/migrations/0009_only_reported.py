"""Moderators see only reported stories, unless the admin's log shows that to have been decided."""

from django.db import migrations, models

LABEL = "moderators see only reported conversations"


def narrow(apps, schema_editor):
    changes = apps.get_model("admin", "LogEntry").objects.filter(content_type__model="sitesettings")
    if not changes.filter(change_message__icontains=LABEL).exists():
        apps.get_model("accounts", "SiteSettings").objects.update(only_reported=True)


class Migration(migrations.Migration):
    dependencies = [
        ("accounts", "0008_drafts_a_day"),
        ("admin", "0003_logentry_add_action_flag_choices"),
    ]

    operations = [
        migrations.AlterField(
            model_name="sitesettings",
            name="only_reported",
            field=models.BooleanField(default=True, verbose_name=LABEL),
        ),
        migrations.RunPython(narrow, migrations.RunPython.noop),
    ]
