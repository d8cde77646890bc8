import django.db.models.deletion
from django.db import migrations, models


class Migration(migrations.Migration):
    dependencies = [
        ("projects", "0002_cut_clips"),
    ]

    operations = [
        migrations.AddField(
            model_name="clip",
            name="cut_from",
            field=models.CharField(blank=True, max_length=64),
        ),
        migrations.AddField(
            model_name="clip",
            name="private_through",
            field=models.ForeignKey(
                blank=True,
                null=True,
                on_delete=django.db.models.deletion.SET_NULL,
                related_name="+",
                to="projects.clip",
            ),
        ),
        migrations.AddIndex(
            model_name="clip",
            index=models.Index(fields=["project", "cut_from"], name="clips_by_whole"),
        ),
        migrations.AddIndex(
            model_name="clip",
            index=models.Index(
                condition=models.Q(("state", "private")), fields=["project"], name="private_clips"
            ),
        ),
    ]
