"""Decides who may open a page."""

import functools
from collections.abc import Callable
from datetime import timedelta
from typing import Any

from django.contrib import messages
from django.contrib.auth.decorators import login_required
from django.core.exceptions import PermissionDenied
from django.db.models import QuerySet
from django.http import Http404, HttpRequest
from django.http.response import HttpResponseBase
from django.shortcuts import redirect, render
from django.utils.translation import gettext as _
from django.views.decorators.cache import never_cache

from projects.accounts.throttle import WRONG_SECRETS, client_address
from projects.models import Member, Project, Role, User
from projects.queries import compiled_once

View = Callable[..., HttpResponseBase]

PARTICIPANT_COOKIE = "earmark_participant"


class DeactivatedError(Http404):
    """A 404 whose one argument is the message to show a deactivated member."""


def signed_in_user(request: HttpRequest) -> User:
    if not isinstance(request.user, User):
        raise PermissionDenied
    return request.user


def member_or_404(user: User, slug: str) -> Member:
    """The user's active membership. Non-members get a 404 whether or not the project exists."""
    if (member := next(iter(_memberships(user.pk, slug)), None)) is None:
        raise Http404
    member.user = user
    if not member.is_active:
        raise DeactivatedError(
            _("You were deactivated in this project. Ask its admin to let you back in.")
        )
    return member


@compiled_once
def _memberships(user_id: int, slug: str) -> QuerySet[Member]:
    return Member.objects.select_related("project__rules").filter(user=user_id, project__slug=slug)


def for_members(*roles: Role) -> Callable[[View], View]:
    """Admits members with one of `roles`, and passes the view the member in place of the slug."""

    def decorate(view: View) -> View:
        @login_required
        @functools.wraps(view)
        def checked(request: HttpRequest, slug: str, **arguments: Any) -> HttpResponseBase:
            actor = member_or_404(signed_in_user(request), slug)
            actor.require(*roles)
            request.actor = actor  # type: ignore[attr-defined]
            return view(request, actor, **arguments)

        return _explain_to_participants(checked)

    return decorate


def remember_participant(response: HttpResponseBase, project: Project) -> None:
    """Marks the browser of a crowd participant, who has no password to sign in again with."""
    path, age = project.get_absolute_url(), timedelta(days=30)
    response.set_cookie(PARTICIPANT_COOKIE, "1", age, path=path, httponly=True, samesite="Lax")


def _explain_to_participants(view: View) -> View:
    @functools.wraps(view)
    def checked(request: HttpRequest, **arguments: Any) -> HttpResponseBase:
        if request.user.is_authenticated or PARTICIPANT_COOKIE not in request.COOKIES:
            return view(request, **arguments)
        reason = _("You have been signed out. Your work is kept in this browser.")
        way_back = _("Open the link of the study again to go on.")
        return render(request, "refusal.html", {"reason": f"{reason} {way_back}"}, status=403)

    return checked


for_admins = for_members(Role.ADMIN)


def require_site_admin(user: User) -> None:
    if not user.is_site_admin:
        raise PermissionDenied(_("Only the site's admins may do this."))


def for_site_admins(view: View) -> View:
    @login_required
    @functools.wraps(view)
    def checked(request: HttpRequest, **arguments: Any) -> HttpResponseBase:
        require_site_admin(signed_in_user(request))
        return view(request, **arguments)

    return checked


def for_secret_link(find: Callable[[str], object]) -> Callable[[View], View]:
    """Passes the view `find(secret)` in place of the URL's secret, and rate-limits wrong ones."""

    def decorate(view: View) -> View:
        @never_cache
        @functools.wraps(view)
        def checked(request: HttpRequest, secret: str) -> HttpResponseBase:
            WRONG_SECRETS.check(client_address(request))
            found = find(secret)
            return view(request, found) if found else _dead_link(request)

        return checked

    return decorate


def _dead_link(request: HttpRequest) -> HttpResponseBase:
    reason = _("This link has been used, has expired or was withdrawn. Ask for a new one.")
    if request.user.is_authenticated:  # People bookmark the link that let them in.
        messages.info(request, _("That link no longer works, but you are still signed in."))
        return redirect("home")
    WRONG_SECRETS.record(client_address(request))
    return render(request, "refusal.html", {"reason": reason}, status=404)
