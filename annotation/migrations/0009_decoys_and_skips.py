"""Takes every caption that began as a decoy out of the dataset, and frees its slot."""

from django.db import migrations, models


def set_decoys_aside(apps, schema_editor):
    captions = apps.get_model("annotation", "Caption").objects
    decoys = captions.filter(annotation__assignment__condition="decoy").exclude(state="rejected")
    for caption in list(decoys.select_related("annotation__assignment", "project__rules")):
        captions.filter(pk=caption.pk).update(state="decoy")
        apps.get_model("annotation", "Assessment").objects.filter(pk=caption.pk).update(
            state="decoy"
        )
        assignment = caption.annotation.assignment
        assignment.slot = None
        assignment.save(update_fields=["slot"])
        recount_slots(caption.project, caption.clip)


def recount_slots(project, clip):
    if clip.state != "active" or not clip.audio:
        return
    taken = clip.assignments.exclude(slot=None).count()
    if project.rules.count_imported:
        taken += clip.captions.filter(
            origin="imported", language=project.language, state__in=["unreviewed", "accepted"]
        ).count()
    clip.open_slots = max(0, project.raters_per_clip - taken)
    clip.save(update_fields=["open_slots"])


class Migration(migrations.Migration):
    dependencies = [
        ("annotation", "0008_participants_done"),
    ]

    operations = [
        migrations.AddField(
            model_name="rater",
            name="is_stopped",
            field=models.BooleanField(default=False),
        ),
        migrations.AddField(
            model_name="rater",
            name="resumed_at",
            field=models.DateTimeField(null=True),
        ),
        migrations.AlterField(
            model_name="assessment",
            name="state",
            field=models.CharField(
                choices=[
                    ("unreviewed", "Not reviewed"),
                    ("accepted", "Accepted"),
                    ("returned", "Sent back"),
                    ("rejected", "Rejected"),
                    ("surplus", "Surplus"),
                    ("practice", "Practice"),
                    ("decoy", "Began as another clip's draft"),
                ],
                max_length=16,
            ),
        ),
        migrations.AlterField(
            model_name="assignment",
            name="condition",
            field=models.CharField(
                blank=True,
                choices=[
                    ("blind", "Blind"),
                    ("drafted", "With a draft"),
                    ("decoy", "With another clip's draft"),
                    ("unseen", "Draft not seen"),
                ],
                max_length=16,
            ),
        ),
        migrations.AlterField(
            model_name="caption",
            name="state",
            field=models.CharField(
                choices=[
                    ("unreviewed", "Not reviewed"),
                    ("accepted", "Accepted"),
                    ("returned", "Sent back"),
                    ("rejected", "Rejected"),
                    ("surplus", "Surplus"),
                    ("practice", "Practice"),
                    ("decoy", "Began as another clip's draft"),
                ],
                default="unreviewed",
                max_length=16,
            ),
        ),
        migrations.RunPython(set_decoys_aside, migrations.RunPython.noop),
    ]
