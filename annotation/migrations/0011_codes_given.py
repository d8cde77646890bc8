"""Stores the code that each participant was given, and lets a person do several batches."""

from django.core.validators import MinValueValidator
from django.db import migrations, models


def record_codes(apps, schema_editor):
    for link in apps.get_model("annotation", "CrowdLink").objects.all():
        link.participants.exclude(finished_at=None).update(code_given=link.completion_code)
        link.participants.filter(outcome="screened_out").update(code_given=link.screen_out_code)


class Migration(migrations.Migration):
    dependencies = [("annotation", "0010_shared_files")]

    operations = [
        migrations.RemoveConstraint("participant", "one_turn_per_link"),
        migrations.AddField(
            "crowdlink",
            "batches_per_person",
            models.PositiveSmallIntegerField(
                "batches for each person", default=1, validators=[MinValueValidator(1)]
            ),
        ),
        migrations.AddField(
            "participant", "code_given", models.CharField(blank=True, max_length=100)
        ),
        migrations.AlterField(
            "participant",
            "outcome",
            models.CharField(
                choices=[
                    ("working", "At work"),
                    ("finished", "Returned with the code"),
                    ("declined", "Did not consent"),
                    ("screened_out", "Failed the headphone check"),
                    ("skipped", "Skipped most clips"),
                    ("no_work", "Found no work"),
                    ("dropped_out", "Dropped out"),
                ],
                default="working",
                max_length=16,
            ),
        ),
        migrations.RunPython(record_codes, migrations.RunPython.noop),
    ]
