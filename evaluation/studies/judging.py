"""The evaluator's page. It is an empty frame: its script gets the sheets from the API."""

from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect, render
from django.urls import reverse
from django.views.decorators.cache import never_cache

from annotation.models import Flag
from annotation.models.rules import Example
from annotation.rating.admission import needs_consent
from projects.access import for_members
from projects.models import Member, Role


@never_cache
@for_members(Role.EVALUATOR)
def judge(request: HttpRequest, actor: Member) -> HttpResponse:
    if needs_consent(actor):
        consent = reverse("rating:consent", args=[actor.project.slug], query={"next": request.path})
        return redirect(consent)
    context = {
        # An example's caption would give away the answer for a clip that is being judged.
        "examples": Example.shown_in(actor.project).filter(clip__study_entries=None),
        "reasons": Flag.Reason.choices,
        "draft_owner": f"sheets-{actor.pk}-{actor.created_at.timestamp():.0f}",
    }
    return render(request, "studies/judge.html", context)
