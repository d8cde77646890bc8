"""A study records its planned size, and which marks its captions show. Old ones keep their look."""

from django.db import migrations, models


def record_sizes(apps, schema_editor):
    for study in apps.get_model("evaluation", "Study").objects.defer("analysis"):
        study.planned_sheets = study.clips.count() * study.evaluators_per_clip
        study.save(update_fields=["planned_sheets"])


class Migration(migrations.Migration):
    dependencies = [("evaluation", "0008_drafted_references")]

    operations = [
        migrations.AddField("study", "planned_sheets", models.PositiveIntegerField(default=0)),
        migrations.AddField("study", "shared_marks", models.JSONField(blank=True, null=True)),
        migrations.RunPython(record_sizes, migrations.RunPython.noop),
    ]
