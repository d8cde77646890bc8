"""Records which clips an export holds. Earlier ones have the text of clips that are private."""

from django.db import migrations, models


def withdraw(apps, schema_editor):
    for export in apps.get_model("annotation", "Export").objects.all():
        private = export.project.clips.filter(state="private").values_list("pk", flat=True)
        export.withdrawn_for = sorted({*export.withdrawn_for, *private})
        export.save(update_fields=["withdrawn_for"])


class Migration(migrations.Migration):
    dependencies = [("annotation", "0009_decoys_and_skips")]

    operations = [
        migrations.AddField("export", "clip_ids", models.JSONField(blank=True, null=True)),
        migrations.RunPython(withdraw, migrations.RunPython.noop),
    ]
