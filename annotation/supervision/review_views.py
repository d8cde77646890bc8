"""The pages on which an admin reviews captions and flags."""

import json
from contextlib import suppress

from django.contrib import messages
from django.db.models import Case, Count, Prefetch, Value, When
from django.http import HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404, redirect, render
from django.urls import reverse
from django.utils.translation import gettext_lazy as _
from django.utils.translation import ngettext
from django.views.decorators.http import require_POST
from rest_framework import serializers

from annotation.events import MAX_EVENT_CHARACTERS, events_from_form
from annotation.models import Caption, Review
from annotation.questions import question_labels
from annotation.rating.eligibility import resume, stopped_members
from annotation.supervision.api import DecisionSerializer, QueueFilter, RulingSerializer
from annotation.supervision.forms import WordingForm
from annotation.supervision.parameters import (
    IdField,
    next_url,
    parsed,
    rater_options,
    redirect_to_next,
)
from annotation.supervision.review import (
    MAX_TEXT,
    decide,
    entries_beside_others,
    queue,
    rule_on,
)
from annotation.supervision.search import open_flags
from earmark.errors import InputError
from projects.access import for_admins
from projects.errors import errors_shown_on
from projects.media.api import playback
from projects.models import Clip, Member, Project
from projects.pages import page_of

PAGE_SIZE = 20
State = Caption.State
TABS = {State.UNREVIEWED: _("To review")} | {
    state: state.label for state in (State.SURPLUS, State.RETURNED, State.ACCEPTED, State.REJECTED)
}


class ShownCaptions(serializers.Serializer):
    captions = serializers.ListField(child=IdField(), max_length=PAGE_SIZE)
    versions = serializers.ListField(child=serializers.IntegerField(), max_length=PAGE_SIZE)


@for_admins
def review_queue(request: HttpRequest, actor: Member) -> HttpResponse:
    project, filters = actor.project, parsed(QueueFilter, request.GET)
    ids = queue(project, **filters).values_list("caption_id", flat=True)
    page = page_of(request, ids, PAGE_SIZE)
    shown = entries_beside_others(request, actor, list(page))
    # A decision takes its caption off the page, so it leads on to the next one.
    following = [entry.caption.pk for entry in shown[1:] + shown[-2:-1] or shown]
    context = {
        "page": page,
        "entries": list(zip(shown, following, strict=True)),
        "filters": filters,
        "raters": rater_options(project, filters.get("rater")),
        **_tabs(project, filters.get("rater")),
    }
    return render(request, "supervision/review.html", context)


@for_admins
def flagged_clips(request: HttpRequest, actor: Member) -> HttpResponse:
    """Private clips first, since no one else can hear them until an admin decides."""
    flags = open_flags(actor.project)
    clips = (
        actor.project.clips.filter(pk__in=flags.values("clip_id"))
        .annotate(is_flagged=Value(True))
        .order_by(Case(When(state=Clip.State.PRIVATE, then=0), default=1), "id")
        .prefetch_related(Prefetch("flags", flags.select_related("member__user").order_by("id")))
    )
    context = {
        "page": page_of(request, clips, PAGE_SIZE),
        "stopped": stopped_members(actor.project),
        **_tabs(actor.project),
    }
    return render(request, "supervision/flags.html", context)


@require_POST
@for_admins
def resume_member(request: HttpRequest, actor: Member, pk: int) -> HttpResponse:
    member = get_object_or_404(actor.project.members, pk=pk)
    resume(actor=actor, member=member)
    messages.success(request, _("%(name)s gets clips again.") % {"name": member})
    return redirect("supervision:flags", actor.project.slug)


@require_POST
@for_admins
def decide_caption(request: HttpRequest, actor: Member, pk: int) -> HttpResponse:
    caption = get_object_or_404(actor.project.captions, pk=pk)
    review = decide(actor=actor, caption=caption, **parsed(DecisionSerializer, request.POST))
    _confirm(request, review)
    return redirect_to_next(request, _queue_url(actor))


@require_POST
@for_admins
def accept_shown(request: HttpRequest, actor: Member) -> HttpResponse:
    """Accepts a page of captions, but for those that changed since it was shown."""
    shown = parsed(ShownCaptions, request.POST)
    waiting = actor.project.captions.filter(state=Caption.State.UNREVIEWED)
    captions, accepted = waiting.in_bulk(shown["captions"]), 0
    for pk, version in zip(shown["captions"], shown["versions"], strict=False):
        with suppress(InputError, KeyError):
            accept = Review.Decision.ACCEPT
            decide(actor=actor, caption=captions[pk], decision=accept, version=version)
            accepted += 1
    text = ngettext("Accepted %(count)s caption.", "Accepted %(count)s captions.", accepted)
    messages.success(request, text % {"count": accepted})
    return redirect_to_next(request, _queue_url(actor))


@for_admins
def edit_caption(request: HttpRequest, actor: Member, pk: int) -> HttpResponse:
    caption = get_object_or_404(actor.project.captions, pk=pk)
    prompts = question_labels(actor.project) | (caption.asked.labels if caption.asked else {})
    keys = [*actor.project.questions.values_list("key", flat=True), *caption.answers]
    labels = {key: prompts.get(key, key) for key in keys}
    # Without the sound there is no timeline, and the form has the events' sentences instead.
    has_timeline = actor.project.is_timed and bool(caption.clip.audio)
    events = caption.events
    form = WordingForm(
        request.POST or None, caption, labels, MAX_TEXT, None if has_timeline else caption
    )
    if has_timeline and "events" in request.POST:
        events = events_from_form(request.POST["events"])
    if form.is_valid():
        edit = form.wording() | ({"events": events} if has_timeline else {})
        edit["version"] = request.POST.get("version")
        with errors_shown_on(form):
            _confirm(request, decide(actor=actor, caption=caption, decision="edit", **edit))
            return redirect_to_next(request, _queue_url(actor))
    context = {"caption": caption, "form": form, "back": next_url(request, _queue_url(actor))}
    if has_timeline:
        context |= {
            "events": json.dumps(events),
            "playback": playback(request, actor, caption.clip),
            "timeline_template": "timeline/editor.html",
            "max_caption": MAX_EVENT_CHARACTERS,
        }
    return render(request, "supervision/edit.html", context)


@require_POST
@for_admins
def rule_on_clip(request: HttpRequest, actor: Member, pk: int) -> HttpResponse:
    clip = get_object_or_404(actor.project.clips, pk=pk)
    clip = rule_on(actor=actor, clip=clip, **parsed(RulingSerializer, request.POST))
    details = {"name": clip.name, "state": clip.get_state_display()}
    messages.success(request, _("The state of %(name)s is now “%(state)s”.") % details)
    return redirect_to_next(request, reverse("supervision:flags", args=[actor.project.slug]))


def _tabs(project: Project, rater: int | None = None) -> dict[str, object]:
    assessments = project.assessments.filter(member_id=rater) if rater else project.assessments
    sizes = dict(assessments.values_list("state").annotate(size=Count("*")))
    return {
        "states": [(state, label, sizes.get(state, 0)) for state, label in TABS.items()],
        "flagged": open_flags(project).values("clip_id").distinct().count(),
    }


def _confirm(request: HttpRequest, review: Review) -> None:
    details = {"decision": review.get_decision_display(), "text": review.caption.summary[:200]}
    messages.success(request, _("%(decision)s: “%(text)s”") % details)


def _queue_url(actor: Member) -> str:
    return reverse("supervision:review", args=[actor.project.slug])
