"""Renames a model in Python. Its table stays as it is."""

from django.db import migrations, models

RENAMING = [
    migrations.AlterModelTable("hearing", "captioning_hearing"),
    migrations.RenameModel("Hearing", "CaptionedRecording"),
    migrations.AlterField(
        "captionedrecording",
        "run",
        models.ForeignKey("captioning.run", models.CASCADE, related_name="recordings"),
    ),
]


class Migration(migrations.Migration):
    dependencies = [("captioning", "0004_plain_loop")]

    operations = [migrations.SeparateDatabaseAndState(state_operations=RENAMING)]
