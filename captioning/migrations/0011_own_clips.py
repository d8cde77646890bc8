from django.db import migrations, models


class Migration(migrations.Migration):
    dependencies = [
        ("captioning", "0010_systems_without_snapshots"),
    ]

    operations = [
        migrations.AlterField(
            model_name="snapshot",
            name="number",
            field=models.PositiveIntegerField(null=True),
        ),
    ]
