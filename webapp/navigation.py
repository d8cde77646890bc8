"""The navigation of the admin's pages, in the order of the work."""

from typing import Any, NamedTuple

from django.http import HttpRequest
from django.urls import reverse
from django.utils.translation import gettext_lazy as _
from django.utils.translation import pgettext_lazy

from projects.models import Member


class Tab(NamedTuple):
    label: object
    route: str
    also: tuple[str, ...] = ()  # Pages that its buttons lead to, at addresses of their own.


SECTIONS = [
    (_("Clips"), [Tab(_("Clips"), "supervision:clips", ("importing:list", "varied:first"))]),
    (
        _("Annotate"),
        [
            Tab(_("Progress"), "supervision:dashboard"),
            Tab(_("Review"), "supervision:review"),
            Tab(_("Drafts"), "drafts:drafts"),
            Tab(_("Setup"), "supervision:setup", ("headphones:results",)),
        ],
    ),
    (
        _("Dataset"),
        [
            Tab(_("Statistics"), "dataset:overview", ("dataset:tags",)),
            Tab(_("Translations"), "translation:list"),
            Tab(_("Snapshots"), "snapshots:list"),
            Tab(_("Export"), "exporting:list"),
        ],
    ),
    (
        _("Models"),
        [
            Tab(_("Training"), "training:list"),
            Tab(_("Captioners"), "captioners:list", ("inference:try",)),
        ],
    ),
    (
        _("Compare"),
        [
            Tab(_("Studies"), "studies:list", ("comparing:new",)),
            Tab(_("Metrics"), "scoring:leaderboard"),
            Tab(_("Reports"), "reports:list"),
        ],
    ),
    (
        pgettext_lazy("section", "Project"),
        [
            Tab(_("People"), "people:list", ("crowds:list",)),
            Tab(_("Settings"), "settings", ("jobs:list", "audit")),
        ],
    ),
]


class NavLink(NamedTuple):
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
        tabs = [_link(request, tab, actor.project.slug) for tab in entries]
        is_current = any(tab.is_current for tab in tabs)
        sections.append(NavLink(title, tabs[0].url, is_current))
        if is_current and len(tabs) > 1:
            current_tabs = tabs
    return {"actor": actor, "project": actor.project, "sections": sections, "tabs": current_tabs}


def _link(request: HttpRequest, tab: Tab, slug: str) -> NavLink:
    urls = tuple(reverse(route, args=[slug]) for route in (tab.route, *tab.also))
    return NavLink(tab.label, urls[0], request.path.startswith(urls))
