import django.db.models.deletion
import django.utils.timezone
from django.db import migrations, models


class Migration(migrations.Migration):
    dependencies = [
        ("annotation", "0002_machine_captions"),
        ("projects", "0003_shared_sound"),
    ]

    operations = [
        migrations.AddField(
            model_name="export",
            name="withdrawn_for",
            field=models.JSONField(default=list),
        ),
        migrations.AddField(
            model_name="importedclip",
            name="cut_seconds",
            field=models.FloatField(default=0),
        ),
        migrations.AddField(
            model_name="importedclip",
            name="given",
            field=models.JSONField(null=True),
        ),
        migrations.AddField(
            model_name="importedclip",
            name="matched_captions",
            field=models.JSONField(default=list),
        ),
        migrations.AddField(
            model_name="participant",
            name="active_at",
            field=models.DateTimeField(default=django.utils.timezone.now),
        ),
        migrations.AddField(
            model_name="participant",
            name="outcome",
            field=models.CharField(
                choices=[
                    ("working", "At work"),
                    ("finished", "Returned with the code"),
                    ("declined", "Did not consent"),
                    ("skipped", "Skipped most clips"),
                    ("dropped_out", "Dropped out"),
                ],
                default="working",
                max_length=16,
            ),
        ),
        migrations.AlterField(
            model_name="tagmerge",
            name="created_at",
            field=models.DateTimeField(default=django.utils.timezone.now),
        ),
        migrations.CreateModel(
            name="QuestionSet",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("digest", models.CharField(max_length=32)),
                ("questions", models.JSONField()),
                (
                    "project",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="question_sets",
                        to="projects.project",
                    ),
                ),
            ],
        ),
        migrations.AddField(
            model_name="caption",
            name="asked",
            field=models.ForeignKey(
                db_index=False,
                null=True,
                on_delete=django.db.models.deletion.RESTRICT,
                related_name="+",
                to="annotation.questionset",
            ),
        ),
        migrations.AddConstraint(
            model_name="questionset",
            constraint=models.UniqueConstraint(
                fields=("project", "digest"), name="distinct_question_sets"
            ),
        ),
    ]
