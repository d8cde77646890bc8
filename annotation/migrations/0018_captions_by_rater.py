from django.db import migrations, models


class Migration(migrations.Migration):
    dependencies = [
        ("annotation", "0017_pending_recounts"),
        ("projects", "0011_inactive_clips"),
    ]

    operations = [
        migrations.AddIndex(
            model_name="caption",
            index=models.Index(
                condition=models.Q(("member__isnull", False)),
                fields=["member", "id"],
                name="captions_by_rater",
            ),
        ),
    ]
