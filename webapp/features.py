"""The parts of the product. Each has `urls.py`, and `jobs.py` for its job kinds and receivers."""

FEATURES = (
    "annotation.importing",
    "annotation.rating",
    "annotation.supervision",
    "annotation.description",
    "annotation.translation",
    "annotation.exporting",
    "captioning.snapshots",
    "captioning.training",
    "captioning.inference",
    "evaluation.scoring",
    "evaluation.studies",
    "evaluation.reports",
)
