from django.contrib import messages
from django.http import HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404, redirect, render
from django.urls import reverse
from django.utils.translation import gettext as _
from django.views.decorators.cache import never_cache
from django.views.decorators.http import require_POST

from annotation.crowds.participants import ending_of, has_left_with_screen_out_code
from annotation.headphones import huggins
from annotation.headphones.checking import (
    allow_another_try,
    has_failed_headphones,
    has_passed_headphones,
)
from annotation.models import HeadphoneCheck
from annotation.models.raters import TRIALS
from annotation.supervision.parameters import redirect_to_next
from projects.access import for_admins, for_members
from projects.models import Member, Role
from projects.pages import page_of


@never_cache
@for_members(Role.RATER, Role.EVALUATOR)
def check(request: HttpRequest, actor: Member) -> HttpResponse:
    """The check, or what follows from its result. The page reloads after the last trial."""
    if has_passed_headphones(actor):
        messages.success(request, _("You have passed the headphone check."))
        return redirect_to_next(request, reverse("overview", args=[actor.project.slug]))
    if has_failed_headphones(actor):
        return render(request, "headphones/failed.html", {"ending": ending_of(actor)})
    context = {"trials": TRIALS, "gap": huggins.GAP_SECONDS, "length": huggins.INTERVAL_SECONDS}
    return render(request, "headphones/check.html", context)


@for_admins
def results(request: HttpRequest, actor: Member) -> HttpResponse:
    checks = HeadphoneCheck.objects.finished().filter(member__project=actor.project)
    page = page_of(request, checks)
    rows = [(check, has_left_with_screen_out_code(check.member)) for check in page]
    context = {"page": page, "rows": rows, "trials": TRIALS}
    return render(request, "headphones/results.html", context)


@require_POST
@for_admins
def retry(request: HttpRequest, actor: Member, pk: int) -> HttpResponse:
    member = get_object_or_404(actor.project.members, headphone_check=pk)
    allow_another_try(actor=actor, member=member)
    messages.success(request, _("%(name)s can take the check again.") % {"name": member})
    return redirect("headphones:results", actor.project.slug)
