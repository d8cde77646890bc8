"""Renames two fields in Python. Their columns and indexes stay as they are."""

from django.db import migrations, models

RENAMING = [
    migrations.RemoveIndex("assessment", "review_queue"),
    migrations.RemoveIndex("assessment", "work_by_rater"),
    migrations.RenameField("assessment", "likeness", "similarity"),
    migrations.RenameField("assessment", "doubt", "priority"),
    migrations.AlterField(
        "assessment", "similarity", models.FloatField(null=True, db_column="likeness")
    ),
    migrations.AlterField("assessment", "priority", models.FloatField(db_column="doubt")),
    migrations.AddIndex(
        "assessment",
        models.Index(fields=["project", "state", "-priority", "caption"], name="review_queue"),
    ),
    migrations.AddIndex(
        "assessment",
        models.Index(
            fields=["member", "state", "seconds", "word_count", "similarity", "is_hasty"],
            name="work_by_rater",
        ),
    ),
]


class Migration(migrations.Migration):
    dependencies = [("annotation", "0004_fill_in")]

    operations = [migrations.SeparateDatabaseAndState(state_operations=RENAMING)]
