from django.db import migrations, models


class Migration(migrations.Migration):
    dependencies = [
        ("annotation", "0015_times_in_imports"),
    ]

    operations = [
        migrations.AlterField(
            model_name="crowdlink",
            name="role",
            field=models.CharField(
                choices=[("admin", "Admin"), ("rater", "Rater"), ("evaluator", "Listener")],
                default="rater",
                max_length=16,
            ),
        ),
    ]
