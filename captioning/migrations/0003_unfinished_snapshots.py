from django.db import migrations, models


class Migration(migrations.Migration):
    dependencies = [
        ("captioning", "0002_generated_captions"),
        ("projects", "0003_shared_sound"),
    ]

    operations = [
        migrations.RemoveConstraint(
            model_name="snapshot",
            name="distinct_snapshots",
        ),
        migrations.AddConstraint(
            model_name="snapshot",
            constraint=models.UniqueConstraint(
                condition=models.Q(("number", 0), _negated=True),
                fields=("project", "number"),
                name="distinct_snapshots",
            ),
        ),
    ]
