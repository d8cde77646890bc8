import django.db.models.deletion
from django.db import migrations, models


class Migration(migrations.Migration):
    dependencies = [
        ("evaluation", "0012_own_clips"),
    ]

    operations = [
        migrations.AddField(
            model_name="report",
            name="study",
            field=models.ForeignKey(
                null=True,
                on_delete=django.db.models.deletion.SET_NULL,
                related_name="reports",
                to="evaluation.study",
            ),
        ),
        migrations.AddField(
            model_name="study",
            name="drafts",
            field=models.CharField(
                blank=True, choices=[("kept", "Kept"), ("left_out", "Left Out")], max_length=16
            ),
        ),
        migrations.AddField(
            model_name="study",
            name="machine_references",
            field=models.PositiveIntegerField(default=0),
        ),
    ]
