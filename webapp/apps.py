"""Lists the parts of the product, and loads their signal receivers and job kinds."""

from importlib import import_module
from importlib.util import find_spec

from django.apps import AppConfig
from django.db.backends.signals import connection_created
from django.utils.module_loading import autodiscover_modules

from projects.transactions import announce_waits

# Each has `urls.py`, and `jobs.py` if it has slow work.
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
    "evaluation.comparing",
    "evaluation.audits",
    "evaluation.recruiting",
    "evaluation.practice",
    "evaluation.reports",
)


class WebappConfig(AppConfig):
    name = "webapp"

    def ready(self) -> None:
        connection_created.connect(announce_waits)
        import_module("webapp.celery")
        autodiscover_modules("signals")
        for feature in (*FEATURES, "projects.media", "webapp.demo"):
            if find_spec(f"{feature}.jobs"):
                import_module(f"{feature}.jobs")
