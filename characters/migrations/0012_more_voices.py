from django.db import migrations, models

STARTERS = {
    "en_US-ljspeech-medium": "women",
    "en_US-john-medium": "men",
    "zh_CN-huayan-medium": "women",
}


def say_whom_they_suit(apps, schema_editor):
    voices = apps.get_model("characters", "Voice").objects.filter(engine="piper")
    for name, suits in STARTERS.items():
        voices.filter(voice_id=name).update(suits=suits)


class Migration(migrations.Migration):
    dependencies = [
        ("characters", "0011_overlays"),
    ]

    operations = [
        migrations.AddField(
            model_name="voice",
            name="reference_text",
            field=models.CharField(
                blank=True,
                help_text="For GPT-SoVITS.",
                max_length=300,
                verbose_name="words of the recording",
            ),
        ),
        migrations.AddField(
            model_name="voice",
            name="suits",
            field=models.CharField(
                blank=True,
                choices=[("women", "Women"), ("men", "Men")],
                help_text="It may then be given to those who have no voice of their own.",
                max_length=8,
                verbose_name="suits",
            ),
        ),
        migrations.AlterField(
            model_name="voice",
            name="engine",
            field=models.CharField(
                choices=[
                    ("piper", "Piper, on this server"),
                    ("kokoro", "Kokoro, on this server"),
                    ("endpoint", "OpenAI-compatible speech server"),
                    ("elevenlabs", "ElevenLabs"),
                    ("gpt_sovits", "GPT-SoVITS"),
                    ("browser", "The player's browser"),
                ],
                default="piper",
                max_length=20,
                verbose_name="engine",
            ),
        ),
        migrations.AlterField(
            model_name="voice",
            name="language",
            field=models.CharField(
                blank=True,
                help_text="Such as en or zh. Built-in voices fill it in. Empty: it speaks any language.",
                max_length=12,
                verbose_name="language",
            ),
        ),
        migrations.AlterField(
            model_name="voice",
            name="voice_id",
            field=models.CharField(
                blank=True,
                help_text="The engine's name or ID for it. For GPT-SoVITS, its recording's path.",
                max_length=100,
                verbose_name="voice",
            ),
        ),
        migrations.RunPython(say_whom_they_suit, migrations.RunPython.noop),
    ]
