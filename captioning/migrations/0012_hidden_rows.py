from django.db import migrations, models
from django.utils import timezone


def hide_unfinished(apps, schema_editor):
    """Number 0 marked a snapshot that was never finished."""
    unfinished = apps.get_model("captioning", "Snapshot").objects.filter(number=0)
    unfinished.update(number=None, hidden_until=timezone.now())


class Migration(migrations.Migration):
    dependencies = [
        ("captioning", "0011_own_clips"),
        ("projects", "0009_hidden_rows"),
    ]

    operations = [
        migrations.RemoveConstraint(
            model_name="snapshot",
            name="distinct_snapshots",
        ),
        migrations.RemoveConstraint(
            model_name="system",
            name="distinct_systems",
        ),
        migrations.AddField(
            model_name="snapshot",
            name="hidden_until",
            field=models.DateTimeField(editable=False, null=True),
        ),
        migrations.AddField(
            model_name="system",
            name="hidden_until",
            field=models.DateTimeField(editable=False, null=True),
        ),
        migrations.RunPython(hide_unfinished, migrations.RunPython.noop),
        migrations.AddConstraint(
            model_name="snapshot",
            constraint=models.UniqueConstraint(
                condition=models.Q(("hidden_until", None)),
                fields=("project", "number"),
                name="distinct_snapshots",
            ),
        ),
        migrations.AddConstraint(
            model_name="system",
            constraint=models.UniqueConstraint(
                condition=models.Q(("hidden_until", None)),
                fields=("project", "name"),
                name="distinct_systems",
            ),
        ),
    ]
