from django.db import migrations, models


class Migration(migrations.Migration):
    dependencies = [
        ("projects", "0009_hidden_rows"),
    ]

    operations = [
        migrations.AddIndex(
            model_name="clip",
            index=models.Index(
                condition=models.Q(("private_through__isnull", False)),
                fields=["private_through"],
                name="private_through_others",
            ),
        ),
    ]
