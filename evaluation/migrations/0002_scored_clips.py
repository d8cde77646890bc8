from django.db import migrations, models


def note_scored_clips(apps, schema_editor):
    """Version 1.0 left out the clips without a recording while a model was on the leaderboard."""
    leaderboards = apps.get_model("evaluation", "Leaderboard").objects
    for leaderboard in leaderboards.filter(result__isnull=False):
        considered = len(leaderboard.result["clips"]) + leaderboard.result["left_out"]
        if considered < leaderboard.snapshot.splits[leaderboard.split]:
            leaderboard.clips = "with_audio"
            leaderboard.save(update_fields=["clips"])


class Migration(migrations.Migration):
    dependencies = [("captioning", "0002_generated_captions"), ("evaluation", "0001_initial")]

    operations = [
        migrations.RemoveConstraint("leaderboard", "distinct_leaderboards"),
        migrations.AddField(
            "leaderboard",
            "clips",
            models.CharField(
                choices=[
                    ("all", "All clips of the split"),
                    ("with_audio", "Only the clips that have a recording"),
                ],
                default="all",
                max_length=16,
            ),
        ),
        migrations.AddConstraint(
            "leaderboard",
            models.UniqueConstraint(
                fields=("snapshot", "language", "split", "protocol", "tokenizer", "clips"),
                name="distinct_leaderboards",
            ),
        ),
        # The table is there already. It only gains a model, which can refuse a deletion.
        migrations.SeparateDatabaseAndState(
            state_operations=[
                migrations.CreateModel(
                    "StudySystem",
                    [
                        (
                            "id",
                            models.BigAutoField(
                                auto_created=True,
                                primary_key=True,
                                serialize=False,
                                verbose_name="ID",
                            ),
                        ),
                        (
                            "study",
                            models.ForeignKey("evaluation.study", models.CASCADE, related_name="+"),
                        ),
                        (
                            "system",
                            models.ForeignKey(
                                "captioning.system", models.RESTRICT, related_name="+"
                            ),
                        ),
                    ],
                    options={
                        "verbose_name_plural": "systems in studies",
                        "db_table": "evaluation_study_systems",
                        "unique_together": {("study", "system")},
                    },
                ),
                migrations.AlterField(
                    "study",
                    "systems",
                    models.ManyToManyField(
                        "captioning.system",
                        related_name="studies",
                        through="evaluation.StudySystem",
                    ),
                ),
            ]
        ),
        migrations.RunPython(note_scored_clips, migrations.RunPython.noop),
    ]
