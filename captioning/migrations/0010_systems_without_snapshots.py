import django.db.models.deletion
from django.db import migrations, models


class Migration(migrations.Migration):
    dependencies = [
        ("captioning", "0009_frozen_tag_merges"),
    ]

    operations = [
        migrations.AddField(
            model_name="systemcaption",
            name="events",
            field=models.JSONField(default=list),
        ),
        migrations.AlterField(
            model_name="system",
            name="snapshot",
            field=models.ForeignKey(
                null=True,
                on_delete=django.db.models.deletion.SET_NULL,
                related_name="systems",
                to="captioning.snapshot",
            ),
        ),
        migrations.AlterField(
            model_name="system",
            name="split",
            field=models.CharField(blank=True, max_length=100),
        ),
    ]
