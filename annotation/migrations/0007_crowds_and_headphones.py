import django.db.models.deletion
from django.db import migrations, models

import annotation.models.raters


class Migration(migrations.Migration):
    dependencies = [
        ("annotation", "0006_drafts"),
        ("projects", "0003_shared_sound"),
    ]

    operations = [
        migrations.AddField(
            model_name="crowdlink",
            name="role",
            field=models.CharField(
                choices=[("admin", "Admin"), ("rater", "Rater"), ("evaluator", "Evaluator")],
                default="rater",
                max_length=16,
            ),
        ),
        migrations.AddField(
            model_name="crowdlink",
            name="screen_out_code",
            field=models.CharField(
                blank=True, max_length=100, verbose_name="code for a failed headphone check"
            ),
        ),
        migrations.AddField(
            model_name="participant",
            name="done",
            field=models.PositiveIntegerField(default=0),
        ),
        migrations.AddField(
            model_name="ratingrules",
            name="require_headphones",
            field=models.BooleanField(
                default=False, verbose_name="raters must pass a headphone check"
            ),
        ),
        migrations.AlterField(
            model_name="participant",
            name="outcome",
            field=models.CharField(
                choices=[
                    ("working", "At work"),
                    ("finished", "Returned with the code"),
                    ("declined", "Did not consent"),
                    ("screened_out", "Failed the headphone check"),
                    ("skipped", "Skipped most clips"),
                    ("dropped_out", "Dropped out"),
                ],
                default="working",
                max_length=16,
            ),
        ),
        migrations.CreateModel(
            name="HeadphoneCheck",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("trials", models.JSONField(default=annotation.models.raters.new_trials)),
                ("answers", models.JSONField(default=list)),
                (
                    "state",
                    models.CharField(
                        choices=[
                            ("started", "Started"),
                            ("passed", "Passed"),
                            ("failed", "Not passed"),
                        ],
                        default="started",
                        max_length=16,
                    ),
                ),
                ("updated_at", models.DateTimeField(auto_now=True)),
                (
                    "member",
                    models.OneToOneField(
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="headphone_check",
                        to="projects.member",
                    ),
                ),
            ],
        ),
    ]
