from django.db import migrations, models


class Migration(migrations.Migration):
    dependencies = [
        ("annotation", "0011_codes_given"),
    ]

    operations = [
        migrations.RemoveConstraint(
            model_name="upload",
            name="distinct_uploads",
        ),
        migrations.AddField(
            model_name="import",
            name="left_out",
            field=models.JSONField(blank=True, default=list),
        ),
        migrations.AddField(
            model_name="import",
            name="undone",
            field=models.JSONField(blank=True, null=True),
        ),
        migrations.AddField(
            model_name="import",
            name="where",
            field=models.JSONField(blank=True, default=dict),
        ),
        migrations.AddConstraint(
            model_name="upload",
            constraint=models.UniqueConstraint(
                fields=("batch", "path", "stored"), name="distinct_uploads"
            ),
        ),
    ]
