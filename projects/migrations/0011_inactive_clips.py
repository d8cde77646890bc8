from django.db import migrations, models


class Migration(migrations.Migration):
    dependencies = [("projects", "0010_private_through_others")]

    operations = [
        migrations.AddIndex(
            "clip",
            models.Index(
                fields=["project"], condition=~models.Q(state="active"), name="inactive_clips"
            ),
        ),
    ]
