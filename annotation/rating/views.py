from functools import partial

from django.http import HttpRequest, HttpResponse
from django.shortcuts import render
from django.urls import reverse
from django.utils.translation import gettext
from django.views.decorators.cache import never_cache

from annotation.crowds.participants import record_refusal
from annotation.rating import checks
from annotation.rating.eligibility import give_consent, needs_consent
from annotation.rating.progress import earlier_answers
from annotation.rating.shell import render_shell
from annotation.supervision.parameters import redirect_to_next
from projects.access import for_members
from projects.models import Member, Role


@never_cache
@for_members(Role.RATER)
def rate(request: HttpRequest, actor: Member) -> HttpResponse:
    return render_shell(
        request,
        actor,
        "rating/rate.html",
        heading=gettext("Describe what you hear"),
        rules=actor.project.rules,
        earlier_answers=partial(earlier_answers, actor),  # Read only if the page is rendered.
        max_answer=checks.MAX_ANSWER_CHARACTERS,
        max_caption=checks.MAX_CAPTION_CHARACTERS,
    )


@never_cache
@for_members(Role.RATER, Role.EVALUATOR)
def consent(request: HttpRequest, actor: Member) -> HttpResponse:
    if "agree" in request.POST:
        give_consent(actor=actor)
    if needs_consent(actor):
        if "decline" in request.POST:
            record_refusal(actor)
        context = {
            "has_declined": "decline" in request.POST,
            "is_participant": actor.participations.exists(),
        }
        return render(request, "rating/consent.html", context)
    home = "rating:rate" if actor.is_rater else "overview"
    return redirect_to_next(request, reverse(home, args=[actor.project.slug]))
