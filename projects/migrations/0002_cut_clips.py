from django.db import migrations, models


class Migration(migrations.Migration):
    dependencies = [
        ("projects", "0001_initial"),
    ]

    operations = [
        migrations.AlterField(
            model_name="clip",
            name="state",
            field=models.CharField(
                choices=[
                    ("active", "In use"),
                    ("private", "Flagged as private"),
                    ("excluded", "Excluded"),
                    ("practice", "Practice"),
                    ("cut", "Cut into pieces"),
                ],
                default="active",
                max_length=16,
            ),
        ),
        migrations.AlterField(
            model_name="clip",
            name="state_before_private",
            field=models.CharField(
                choices=[
                    ("active", "In use"),
                    ("private", "Flagged as private"),
                    ("excluded", "Excluded"),
                    ("practice", "Practice"),
                    ("cut", "Cut into pieces"),
                ],
                default="active",
                max_length=16,
            ),
        ),
    ]
