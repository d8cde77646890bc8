from django.db import migrations, models


def freeze_merges(apps, schema_editor):
    """Existing snapshots keep the tables that they show today, with their project's merges."""
    by_project = {}
    for merge in apps.get_model("annotation", "TagMerge").objects.order_by("id"):
        by_question = by_project.setdefault(merge.project_id, {}).setdefault(merge.language, {})
        by_question.setdefault(merge.question, {})[merge.tag] = merge.into
    snapshots = apps.get_model("captioning", "Snapshot").objects
    for snapshot in snapshots.filter(project__in=by_project):
        merges = by_project[snapshot.project_id]
        snapshot.tag_merges = {each: merges[each] for each in snapshot.languages if each in merges}
        snapshot.save(update_fields=["tag_merges"])


class Migration(migrations.Migration):
    dependencies = [
        ("annotation", "0003_versions_and_outcomes"),
        ("captioning", "0008_drafted_references"),
    ]

    operations = [
        migrations.AddField("snapshot", "tag_merges", models.JSONField(default=dict)),
        migrations.RunPython(freeze_merges, migrations.RunPython.noop),
    ]
