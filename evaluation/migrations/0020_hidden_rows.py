from django.db import migrations, models


class Migration(migrations.Migration):
    dependencies = [
        ("captioning", "0012_hidden_rows"),
        ("evaluation", "0019_timed_leaderboards"),
        ("projects", "0009_hidden_rows"),
    ]

    operations = [
        migrations.RemoveConstraint(
            model_name="leaderboard",
            name="distinct_leaderboards",
        ),
        migrations.AddField(
            model_name="leaderboard",
            name="hidden_until",
            field=models.DateTimeField(editable=False, null=True),
        ),
        migrations.AddField(
            model_name="study",
            name="hidden_until",
            field=models.DateTimeField(editable=False, null=True),
        ),
        migrations.AddConstraint(
            model_name="leaderboard",
            constraint=models.UniqueConstraint(
                condition=models.Q(("hidden_until", None)),
                fields=(
                    "snapshot",
                    "language",
                    "split",
                    "protocol",
                    "tokenizer",
                    "clips",
                    "references",
                ),
                name="distinct_leaderboards",
            ),
        ),
    ]
