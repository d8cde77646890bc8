"""Gives each sheet its study, indexes sheets and their clips, and adds `MetricPoints`."""

from typing import Any

from django.db import migrations, models


def fill_in_studies(apps: Any, schema_editor: Any) -> None:
    clips = apps.get_model("evaluation", "StudyClip").objects
    own = clips.filter(pk=models.OuterRef("study_clip")).values("study")
    apps.get_model("evaluation", "Sheet").objects.update(study=models.Subquery(own))


def to_sheets(model: str, **options: Any) -> "models.ForeignKey[Any]":
    return models.ForeignKey(model, related_name="sheets", db_index=False, **options)


class Migration(migrations.Migration):
    dependencies = [("evaluation", "0020_hidden_rows")]

    operations = [
        migrations.AddField(
            "sheet", "study", to_sheets("evaluation.study", on_delete=models.CASCADE, null=True)
        ),
        migrations.RunPython(fill_in_studies, migrations.RunPython.noop),
        migrations.AlterField(
            "sheet", "study", to_sheets("evaluation.study", on_delete=models.CASCADE)
        ),
        migrations.AlterField(
            "sheet", "evaluator", to_sheets("projects.member", on_delete=models.RESTRICT)
        ),
        migrations.CreateModel(
            "MetricPoints",
            [
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("by_item", models.JSONField()),
                (
                    "study",
                    models.OneToOneField("evaluation.study", models.CASCADE, related_name="+"),
                ),
            ],
        ),
        *(
            migrations.AddIndex(model, models.Index(fields=fields.split(), name=name))
            for model, name, fields in [
                ("studyclip", "study_clips_by_need", "study open_slots position"),
                ("sheet", "sheets_by_study", "study state pair slot study_clip"),
                ("sheet", "sheets_by_evaluator", "evaluator state study is_automatic seconds"),
                (
                    "sheet",
                    "sheets_by_purpose",
                    "evaluator study kind state study_clip is_automatic has_decoy",
                ),
            ]
        ),
    ]
