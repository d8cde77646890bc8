from django.db import migrations, models


class Migration(migrations.Migration):
    dependencies = [("evaluation", "0018_listeners")]

    operations = [
        migrations.AddField(
            model_name="leaderboard",
            name="timed_settings",
            field=models.JSONField(default=dict),
        ),
    ]
