from django.db import migrations, models


class Migration(migrations.Migration):
    dependencies = [
        ("characters", "0010_taglines"),
    ]

    operations = [
        migrations.AlterField(
            model_name="picture",
            name="kind",
            field=models.CharField(
                choices=[
                    ("expression", "Expression (SHOW)"),
                    ("scene", "Scene (SHOW)"),
                    ("pose", "Pose (POSE)"),
                    ("overlay", "Overlay (blink or talk)"),
                ],
                default="expression",
                max_length=12,
                verbose_name="kind",
            ),
        ),
    ]
