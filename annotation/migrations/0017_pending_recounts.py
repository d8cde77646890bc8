import django.db.models.deletion
from django.db import migrations, models


class Migration(migrations.Migration):
    dependencies = [
        ("annotation", "0016_listeners"),
        ("projects", "0009_hidden_rows"),
    ]

    operations = [
        migrations.CreateModel(
            name="PendingRecount",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("first_clip", models.BigIntegerField()),
            ],
        ),
        migrations.AddIndex(
            model_name="caption",
            index=models.Index(
                condition=models.Q(("asked__isnull", False)),
                fields=["asked"],
                name="captions_by_questions",
            ),
        ),
        migrations.AddField(
            model_name="pendingrecount",
            name="project",
            field=models.OneToOneField(
                on_delete=django.db.models.deletion.CASCADE, related_name="+", to="projects.project"
            ),
        ),
    ]
