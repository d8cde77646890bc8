import django.core.validators
from django.db import migrations, models


class Migration(migrations.Migration):
    dependencies = [
        ("evaluation", "0017_audits"),
    ]

    operations = [
        migrations.AlterField(
            model_name="study",
            name="evaluators_per_clip",
            field=models.PositiveSmallIntegerField(
                default=3,
                validators=[
                    django.core.validators.MinValueValidator(1),
                    django.core.validators.MaxValueValidator(50),
                ],
                verbose_name="Listeners per clip",
            ),
        ),
    ]
