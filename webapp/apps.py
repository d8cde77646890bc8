from importlib import import_module

from django.apps import AppConfig

from webapp.features import FEATURES


class WebappConfig(AppConfig):
    name = "webapp"

    def ready(self) -> None:
        import_module("webapp.celery")
        for feature in (*FEATURES, "webapp.demo"):
            import_module(f"{feature}.jobs")
