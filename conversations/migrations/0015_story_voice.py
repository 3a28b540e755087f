import django.db.models.deletion
from django.db import migrations, models


class Migration(migrations.Migration):
    dependencies = [
        ("characters", "0012_more_voices"),
        ("conversations", "0014_directing"),
    ]

    operations = [
        migrations.AddField(
            model_name="conversation",
            name="voice",
            field=models.ForeignKey(
                blank=True,
                null=True,
                on_delete=django.db.models.deletion.SET_NULL,
                to="characters.voice",
            ),
        ),
    ]
