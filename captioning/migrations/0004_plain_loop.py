from django.db import migrations, models


class Migration(migrations.Migration):
    dependencies = [
        ("captioning", "0003_unfinished_snapshots"),
    ]

    operations = [
        migrations.AddField(
            model_name="run",
            name="plain_loop",
            field=models.BooleanField(default=False),
        ),
    ]
