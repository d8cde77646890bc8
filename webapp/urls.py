from importlib import import_module
from typing import Any

from django.urls import include, path
from django.views.generic import TemplateView
from django.views.i18n import set_language
from drf_spectacular.views import SpectacularJSONAPIView

from annotation.crowds import urls as crowds
from evaluation.comparing import urls as comparing
from projects.accounts import urls as accounts
from projects.jobs import urls as jobs
from projects.media import urls as media
from projects.people import urls as people
from projects.setup import urls as projects
from webapp import views
from webapp.apps import FEATURES

features = {name.rpartition(".")[2]: import_module(f"{name}.urls") for name in FEATURES}
features |= {"jobs": jobs, "people": people}

project_pages: list[Any] = [
    path("", views.overview, name="overview"),
    *projects.pages,
    *(path("", include((urls.pages, name))) for name, urls in features.items()),
]
project_endpoints = [
    endpoint for urls in (projects, media, *features.values()) for endpoint in urls.endpoints
]

urlpatterns = [
    path("", views.home, name="home"),
    path("healthz", views.health, name="health"),
    path("demo/", views.demo, name="demo"),
    path("status/", views.status, name="status"),
    path("api/docs/", TemplateView.as_view(template_name="api_docs.html"), name="api-docs"),
    path("api/schema/", SpectacularJSONAPIView.as_view(), name="api-schema"),
    path("language/", set_language, name="language"),
    path("", include((accounts.public, "accounts"))),
    *projects.public,
    *people.public,
    *crowds.public,
    *comparing.public,
    path("p/<slug:slug>/", include(project_pages)),
    path("api/v1/projects/<slug:slug>/", include((project_endpoints, "api"))),
]
handler400 = "webapp.middleware.bad_request"
