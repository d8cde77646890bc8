from django.db import migrations, models


class Migration(migrations.Migration):
    dependencies = [
        ("projects", "0007_events"),
    ]

    operations = [
        migrations.AlterField(
            model_name="invitation",
            name="role",
            field=models.CharField(
                choices=[("admin", "Admin"), ("rater", "Rater"), ("evaluator", "Listener")],
                max_length=16,
                verbose_name="role",
            ),
        ),
        migrations.AlterField(
            model_name="project",
            name="show_video",
            field=models.BooleanField(
                default=True, verbose_name="show video to raters and listeners"
            ),
        ),
    ]
