import django.db.models.deletion
from django.db import migrations, models


class Migration(migrations.Migration):
    dependencies = [
        ("captioning", "0011_own_clips"),
        ("evaluation", "0011_systems_without_snapshots"),
    ]

    operations = [
        migrations.AlterModelOptions(
            name="leaderboard",
            options={
                "ordering": ["-snapshot_id", "id"],
                "verbose_name": "leaderboard",
                "verbose_name_plural": "leaderboards",
            },
        ),
        migrations.CreateModel(
            name="Entry",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("split", models.CharField(blank=True, max_length=100)),
                ("drafted_references", models.PositiveIntegerField(default=0)),
                (
                    "snapshot",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="+",
                        to="captioning.snapshot",
                    ),
                ),
                (
                    "system",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="entries",
                        to="captioning.system",
                    ),
                ),
            ],
            options={
                "constraints": [
                    models.UniqueConstraint(
                        fields=("snapshot", "split", "system"), name="entered_once"
                    )
                ],
            },
        ),
    ]
