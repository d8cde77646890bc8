from django import forms
from django.contrib import auth
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect, render
from django.urls import reverse
from django.utils.translation import gettext
from django.views.decorators.cache import never_cache

from annotation.models import CrowdLink
from annotation.rating import checks, crowd
from annotation.rating.eligibility import give_consent, needs_consent
from annotation.rating.progress import earlier_answers
from annotation.rating.shell import render_shell
from annotation.supervision.parameters import redirect_to_next
from ml.errors import InputError
from projects.access import for_members, for_secret_link
from projects.accounts.throttle import NEW_ACCOUNTS, client_address
from projects.models import Member, Role

PROLIFIC_ID = r"^[A-Za-z0-9_-]{1,64}\Z"


class ArrivalForm(forms.Form):
    PROLIFIC_PID = forms.RegexField(PROLIFIC_ID, strip=True)
    STUDY_ID = forms.RegexField(PROLIFIC_ID, strip=True, required=False)
    SESSION_ID = forms.RegexField(PROLIFIC_ID, strip=True, required=False)


@never_cache
@for_members(Role.RATER)
def rate(request: HttpRequest, actor: Member) -> HttpResponse:
    return render_shell(
        request,
        actor,
        "rating/rate.html",
        heading=gettext("Describe what you hear"),
        rules=actor.project.rules,
        earlier_answers=earlier_answers(actor),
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
            crowd.record_refusal(actor)
        context = {
            "has_declined": "decline" in request.POST,
            "is_participant": actor.participations.exists(),
        }
        return render(request, "rating/consent.html", context)
    home = "rating:rate" if actor.is_rater else "overview"
    return redirect_to_next(request, reverse(home, args=[actor.project.slug]))


@for_secret_link(crowd.find_crowd_link)
def crowd_entry(request: HttpRequest, link: CrowdLink) -> HttpResponse:
    """Only a POST takes a place, so that a preview of the link does not."""
    form = ArrivalForm(request.GET)
    if not form.is_valid():
        raise InputError("This link lacks your Prolific ID. Open the study from Prolific.")
    if request.method != "POST":
        return render(request, "rating/crowd.html", {"link": link})
    NEW_ACCOUNTS.check(client_address(request))
    NEW_ACCOUNTS.record(client_address(request))
    member = crowd.admit(
        link=link,
        prolific_id=form.cleaned_data["PROLIFIC_PID"],
        study_id=form.cleaned_data["STUDY_ID"],
        session_id=form.cleaned_data["SESSION_ID"],
    )
    auth.login(request, member.user)
    return redirect("rating:rate", link.project.slug)
