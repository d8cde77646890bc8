from collections import Counter

from django.db import migrations, models


def count_generated(apps, schema_editor):
    """A snapshot's own copies stay as they are, also of captions that are only now marked."""
    captions = apps.get_model("annotation", "Caption").objects.filter(
        models.Q(origin="generated") | models.Q(translation_of__origin="generated")
    )
    for snapshot in apps.get_model("captioning", "Snapshot").objects.all():
        marked = set(captions.filter(project=snapshot.project_id).values_list("clip", "text"))
        rows = snapshot.clips.values_list("clip", "split", "captions").iterator()
        snapshot.generated_captions = Counter(
            split
            for clip, split, frozen in rows
            for each in frozen
            if each["origin"] == "generated"
            or (each["origin"] != "rater" and (clip, each["text"]) in marked)
        )
        snapshot.save(update_fields=["generated_captions"])


class Migration(migrations.Migration):
    dependencies = [("captioning", "0001_initial"), ("annotation", "0002_machine_captions")]

    operations = [
        migrations.AddField("snapshot", "generated_captions", models.JSONField(default=dict)),
        migrations.RunPython(count_generated, migrations.RunPython.noop),
    ]
