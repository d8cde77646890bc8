"""Lets a report be withdrawn. Earlier ones have the text of clips that are private."""

from django.db import migrations, models


def withdraw(apps, schema_editor):
    for report in apps.get_model("evaluation", "Report").objects.all():
        private = report.project.clips.filter(state="private").values_list("pk", flat=True)
        report.withdrawn_for = sorted(private)
        report.save(update_fields=["withdrawn_for"])


class Migration(migrations.Migration):
    dependencies = [("evaluation", "0009_recorded_at_opening")]

    operations = [
        migrations.AddField("report", "clip_ids", models.JSONField(blank=True, null=True)),
        migrations.AddField("report", "withdrawn_for", models.JSONField(default=list)),
        migrations.RunPython(withdraw, migrations.RunPython.noop),
    ]
