"""The navigation of the admin's pages, in the order of the work."""

from typing import Any, NamedTuple

from django.http import HttpRequest
from django.urls import reverse
from django.utils.translation import gettext_lazy as _
from django.utils.translation import pgettext_lazy

from projects.models import Member

SECTIONS = [
    (_("Clips"), [(_("Browse"), "supervision:clips"), (_("Add data"), "importing:list")]),
    (
        _("Annotate"),
        [
            (_("Progress"), "supervision:dashboard"),
            (_("Review"), "supervision:review"),
            (_("Drafts"), "drafts:drafts"),
            (_("Which clips first"), "varied:first"),
            (_("Questions"), "supervision:questions"),
            (_("Rules and guidelines"), "supervision:rules"),
            (_("Qualification"), "supervision:qualification"),
            (_("Crowd"), "crowds:list"),
        ],
    ),
    (
        _("Dataset"),
        [
            (_("Statistics"), "dataset:overview"),
            (_("Tags"), "dataset:tags"),
            (_("Translations"), "translation:list"),
            (_("Snapshots"), "snapshots:list"),
            (_("Export"), "exporting:list"),
        ],
    ),
    (
        _("Models"),
        [
            (_("Training runs"), "training:list"),
            (_("Captioners"), "captioners:list"),
            (_("Caption a file"), "inference:try"),
        ],
    ),
    (
        _("Evaluate"),
        [
            (_("Scores"), "scoring:leaderboard"),
            (_("Studies"), "studies:list"),
            (_("Reports"), "reports:list"),
        ],
    ),
    (
        pgettext_lazy("section", "Project"),
        [
            (_("People"), "people:list"),
            (_("Jobs"), "jobs:list"),
            (_("Audit log"), "audit"),
            (_("Settings"), "settings"),
        ],
    ),
]


class Link(NamedTuple):
    label: object
    url: str
    is_current: bool


def project_context(request: HttpRequest) -> dict[str, Any]:
    """Gives every page inside a project its `actor`, its `project` and its navigation."""
    actor: Member | None = getattr(request, "actor", None)
    if actor is None:
        return {}
    sections, current_tabs = [], []
    for title, entries in SECTIONS if actor.is_admin else []:
        tabs = [_link(request, label, route, actor.project.slug) for label, route in entries]
        is_current = any(tab.is_current for tab in tabs)
        sections.append(Link(title, tabs[0].url, is_current))
        if is_current:
            current_tabs = tabs
    return {"actor": actor, "project": actor.project, "sections": sections, "tabs": current_tabs}


def _link(request: HttpRequest, label: object, route: str, slug: str) -> Link:
    url = reverse(route, args=[slug])
    return Link(label, url, request.path.startswith(url))
