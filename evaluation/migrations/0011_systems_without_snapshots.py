import django.db.models.deletion
from django.db import migrations, models


class Migration(migrations.Migration):
    dependencies = [
        ("captioning", "0010_systems_without_snapshots"),
        ("evaluation", "0010_shared_files"),
    ]

    operations = [
        migrations.AddField(
            model_name="item",
            name="events",
            field=models.JSONField(default=list),
        ),
        migrations.AlterField(
            model_name="study",
            name="snapshot",
            field=models.ForeignKey(
                blank=True,
                null=True,
                on_delete=django.db.models.deletion.RESTRICT,
                related_name="studies",
                to="captioning.snapshot",
            ),
        ),
        migrations.AlterField(
            model_name="study",
            name="split",
            field=models.CharField(blank=True, max_length=100),
        ),
    ]
