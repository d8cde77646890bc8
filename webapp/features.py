"""The parts of the product. Each has `urls.py`, and `jobs.py` if it has slow work."""

FEATURES = (
    "annotation.importing",
    "annotation.rating",
    "annotation.supervision",
    "annotation.crowds",
    "annotation.headphones",
    "annotation.dataset",
    "annotation.translation",
    "annotation.exporting",
    "captioning.snapshots",
    "captioning.training",
    "captioning.captioners",
    "captioning.drafts",
    "captioning.varied",
    "captioning.inference",
    "evaluation.scoring",
    "evaluation.studies",
    "evaluation.recruiting",
    "evaluation.practice",
    "evaluation.reports",
)
