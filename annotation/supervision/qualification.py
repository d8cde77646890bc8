"""Passing and failing raters who have done the practice round."""

from typing import Any

from django.contrib import messages
from django.db import transaction
from django.db.models import Avg, Case, Count, Q, When
from django.http import HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404, redirect, render
from django.urls import reverse
from django.utils.translation import gettext as _
from django.utils.translation import gettext_noop
from django.views.decorators.http import require_POST

from annotation.models import Assessment, Caption, Rater
from annotation.rating.eligibility import rater_of
from annotation.supervision.review import entries_beside_others
from annotation.supervision.rules import change_rules
from earmark.errors import InputError
from projects.access import for_admins
from projects.models import Member, Project, Role, audit
from projects.pages import page_of

Qualification = Rater.Qualification


@transaction.atomic
def qualify(*, actor: Member, member: Member, passed: bool) -> None:
    """Passes or fails a rater. This is allowed before the round is done, and more than once."""
    actor.require(Role.ADMIN)
    if member.project_id != actor.project_id or not member.is_rater:
        raise InputError("Only this project's raters can be passed or failed.")
    rater = rater_of(member)
    rater.qualification = Qualification.PASSED if passed else Qualification.FAILED
    rater.save(update_fields=["qualification"])
    action = gettext_noop("Passed a rater") if passed else gettext_noop("Failed a rater")
    audit(actor, action, member)


def candidates(request: HttpRequest, project: Project) -> dict[str, Any]:
    """The context of qualification.html: a page of raters, with those who are waiting first."""
    is_waiting = Q(rater__qualification=Qualification.WAITING)
    members = (
        project.members.filter(is_rater=True, is_active=True, rater__quota=None)
        .select_related("user", "rater")
        .order_by(Case(When(is_waiting, then=0), default=1), "id")
    )
    page = page_of(request, members)
    practice = Assessment.objects.filter(member__in=list(page), state=Caption.State.PRACTICE)
    figures = practice.values("member_id").annotate(
        count=Count("*"), mean_similarity=Avg("similarity"), hasty=Count("pk", Q(is_hasty=True))
    )
    by_member = {row["member_id"]: row for row in figures}
    return {
        "page": page,
        "rows": [(member, by_member.get(member.pk)) for member in page],
        "clips": project.clips.for_practice().count(),
    }


@require_POST
@for_admins
def switch(request: HttpRequest, actor: Member) -> HttpResponse:
    change_rules(actor=actor, require_qualification="required" in request.POST)
    return _back_to_list(actor)


@for_admins
def candidate(request: HttpRequest, actor: Member, pk: int) -> HttpResponse:
    member = get_object_or_404(actor.project.members, pk=pk, is_rater=True)
    if request.method == "POST":
        verdict = request.POST.get("verdict")
        if verdict not in ("pass", "fail"):
            raise InputError("Choose whether to pass or to fail this rater.")
        qualify(actor=actor, member=member, passed=verdict == "pass")
        text = _("%(name)s has passed.") if verdict == "pass" else _("%(name)s has not passed.")
        messages.success(request, text % {"name": member})
        return _back_to_list(actor)
    practice = member.assessments.filter(state=Caption.State.PRACTICE).order_by("caption_id")
    page = page_of(request, practice.values_list("caption_id", flat=True))
    context = {
        "member": member,
        "page": page,
        "entries": entries_beside_others(request, actor, list(page)),
    }
    return render(request, "supervision/candidate.html", context)


def _back_to_list(actor: Member) -> HttpResponse:
    url = reverse("supervision:setup", args=[actor.project.slug], fragment="qualification")
    return redirect(url)
