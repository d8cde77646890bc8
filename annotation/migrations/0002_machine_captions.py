"""Version 1.0 imported a file of nothing but predictions as people's captions."""

import re

from django.db import migrations

PREDICTED = re.compile("captionpredicted|predictedcaption|predictions?|candidates?|hypothesis")


def mark_predictions(apps, schema_editor):
    # Where an admin said what the columns hold, that stands.
    for batch in apps.get_model("annotation", "Import").objects.filter(columns={}):
        headings = [
            re.sub(r"[\W_]", "", column["heading"].casefold())
            for table in (batch.summary or {}).get("tables", [])
            for column in table.get("columns", [])
            if column["role"].startswith("caption") and "error" not in table
        ]
        if headings and all(map(PREDICTED.fullmatch, headings)):
            batch.captions.filter(origin="imported").update(origin="generated")


class Migration(migrations.Migration):
    dependencies = [("annotation", "0001_initial")]

    operations = [migrations.RunPython(mark_predictions, migrations.RunPython.noop)]
