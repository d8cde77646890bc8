from importlib import import_module
from importlib.util import find_spec

from django.apps import AppConfig
from django.utils.module_loading import autodiscover_modules

from webapp.features import FEATURES


class WebappConfig(AppConfig):
    name = "webapp"

    def ready(self) -> None:
        import_module("webapp.celery")
        autodiscover_modules("signals")
        for feature in (*FEATURES, "projects.media", "webapp.demo"):
            if find_spec(f"{feature}.jobs"):
                import_module(f"{feature}.jobs")
