"""The rater's page, the consent page, and the shell that evaluators' pages share."""

from collections.abc import Iterable
from functools import partial
from typing import Any

from django.forms import model_to_dict
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect, render
from django.urls import reverse
from django.utils.cache import get_conditional_response
from django.utils.http import quote_etag
from django.utils.translation import get_language, gettext
from django.views.decorators.cache import never_cache

from annotation.crowds.participants import record_refusal
from annotation.models import Example, Flag
from annotation.rating import checks
from annotation.rating.eligibility import give_consent, needs_consent
from annotation.rating.progress import earlier_answers
from annotation.supervision.parameters import redirect_to_next
from projects.access import for_members, remember_participant
from projects.models import Member, Project, Role
from projects.versions import digest_of


def render_shell(
    request: HttpRequest, actor: Member, template: str, *, prefix: str = "", **context: Any
) -> HttpResponse:
    """Renders `template`, which extends rating/shell.html. `prefix` is for its storage key.

    An open page asks again with each clip, and gets 304 while its rules and language are current.
    """
    if needs_consent(actor):
        query = {"next": request.path}
        return redirect(reverse("rating:consent", args=[actor.project.slug], query=query))
    context = shell_context(actor, prefix) | context
    context["etag"] = etag = _etag(actor.project, context["examples"])
    if unchanged := get_conditional_response(request, etag):
        return unchanged
    response = render(request, template, context)
    if context["is_participant"]:
        remember_participant(response, actor.project)
    return response


def shell_context(actor: Member, prefix: str) -> dict[str, Any]:
    return {
        "examples": Example.shown_in(actor.project),
        "is_participant": actor.participations.exists(),
        "is_from_prolific": actor.participations.from_prolific().exists(),
        "reasons": Flag.Reason.choices,
        # Ids alone would repeat when another installation is served at the same address.
        "storage_key": f"{prefix}{actor.pk}-{actor.created_at.timestamp():.0f}",
    }


def _etag(project: Project, examples: Iterable[Example]) -> str:
    shown = [(example.clip_id, example.text) for example in examples]
    rules = model_to_dict(project.rules)
    return quote_etag(digest_of([get_language(), project.language, project.is_timed, rules, shown]))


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
        timeline_template="timeline/editor.html" if actor.project.is_timed else None,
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
            "is_from_prolific": actor.participations.from_prolific().exists(),
        }
        return render(request, "rating/consent.html", context)
    home = "rating:rate" if actor.is_rater else "overview"
    return redirect_to_next(request, reverse(home, args=[actor.project.slug]))
