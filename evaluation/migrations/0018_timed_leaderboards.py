from django.db import migrations, models


class Migration(migrations.Migration):
    dependencies = [("evaluation", "0017_audits")]

    operations = [
        migrations.AddField(
            model_name="leaderboard",
            name="timed_settings",
            field=models.JSONField(default=dict),
        ),
    ]
