from django.db import migrations, models


class Migration(migrations.Migration):
    dependencies = [
        ("captioning", "0012_hidden_rows"),
        ("evaluation", "0021_sheets_by_study"),
    ]

    operations = [
        migrations.RemoveConstraint(
            model_name="note",
            name="noted_once",
        ),
        migrations.RemoveConstraint(
            model_name="score",
            name="scored_once",
        ),
        migrations.AddField(
            model_name="leaderboard",
            name="version",
            field=models.PositiveIntegerField(default=0),
        ),
        migrations.AddField(
            model_name="note",
            name="version",
            field=models.PositiveIntegerField(default=0),
        ),
        migrations.AddField(
            model_name="score",
            name="version",
            field=models.PositiveIntegerField(default=0),
        ),
        migrations.AddConstraint(
            model_name="note",
            constraint=models.UniqueConstraint(
                fields=("leaderboard", "version", "system", "name"), name="noted_once"
            ),
        ),
        migrations.AddConstraint(
            model_name="score",
            constraint=models.UniqueConstraint(
                fields=("leaderboard", "version", "row", "metric"), name="scored_once"
            ),
        ),
    ]
