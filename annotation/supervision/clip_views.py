"""The clip browser, and one clip's page."""

from collections.abc import Sequence
from typing import Any

from django.contrib import messages
from django.db.models import Exists, OuterRef, Prefetch, QuerySet
from django.http import HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404, render
from django.urls import reverse
from django.utils.translation import gettext as _
from django.utils.translation import ngettext
from django.views.decorators.http import require_POST
from rest_framework import serializers

from annotation.events import timeline_of
from annotation.models import Caption, Flag
from annotation.models.captions import folded
from annotation.supervision.clip_changes import BulkChange, change_clips, prepare_deletion
from annotation.supervision.parameters import (
    IdField,
    next_url,
    parsed,
    rater_options,
    redirect_to_next,
)
from annotation.supervision.review import entries, with_history
from annotation.supervision.search import ClipFilter, Only, Search, find_clips
from earmark.errors import InputError
from projects.access import for_admins
from projects.deletion import confirm_deletion
from projects.media.api import playback
from projects.models import Clip, Member, Project
from projects.pages import page_of

CLIPS_SHOWN = 25
CAPTIONS_SHOWN = 3


class BulkChangeSerializer(serializers.Serializer):
    clips = serializers.ListField(child=IdField(), default=list)
    everything = serializers.BooleanField(default=False)
    change = serializers.ChoiceField([*BulkChange.values, "delete"])
    value = serializers.CharField(default="")


@for_admins
def browser(request: HttpRequest, actor: Member) -> HttpResponse:
    project, filters = actor.project, parsed(ClipFilter, request.GET)
    ids = find_clips(project, **filters).values_list("id", flat=True)
    # To count and then to fetch a page would run a search twice.
    page = page_of(request, list(ids) if filters else ids, CLIPS_SHOWN)
    search = Search.parse(filters.get("q", ""))
    context = {
        "page": page,
        "rows": [_row(clip, project, search, filters) for clip in _load(list(page))],
        "filters": filters,
        "raters": rater_options(project, filters.get("rater")),
        "states": Clip.State.choices,
        "specials": Only.choices,
        "changes": BulkChange.choices,
        **_known_names(project),
    }
    return render(request, "supervision/clips.html", context)


@require_POST
@for_admins
def change(request: HttpRequest, actor: Member) -> HttpResponse:
    """Acts on the ticked clips, or on all that the search in the query string finds."""
    selection = parsed(BulkChangeSerializer, request.POST)
    if selection["everything"]:
        clips = find_clips(actor.project, **parsed(ClipFilter, request.GET))
    else:
        clips = actor.project.clips.filter(pk__in=selection["clips"])
    selected = clips.count()
    if not selected:
        raise InputError("Tick some clips first.")
    slug = actor.project.slug
    home = reverse("supervision:clips", args=[slug])
    if selection["change"] == "delete":
        name = _("%(count)s clips") % {"count": selected} if selected > 1 else str(clips.get())
        action = prepare_deletion(actor=actor, clips=clips, name=name)
        then = next_url(request, home)
        if selected == 1 and then == reverse("supervision:clip", args=[slug, clips.get().pk]):
            then = home  # The clip's own page is about to go.
        return confirm_deletion(request, actor, clips, name=name, then=then, action=action)
    count = change_clips(
        actor=actor, clips=clips, change=selection["change"], value=selection["value"]
    )
    _report(request, count, selected - count)
    return redirect_to_next(request, home)


@for_admins
def detail(request: HttpRequest, actor: Member, pk: int) -> HttpResponse:
    project = actor.project
    clip = get_object_or_404(_with_badges(project.clips.all()), pk=pk)
    duplicates = (
        project.clips.filter(content_hash=clip.content_hash).exclude(pk=pk).order_by("name")
    )
    captions = list(with_history(clip.captions.order_by("id")))
    compared = (c for c in captions if c.state not in Caption.DISCARDED and not c.translation_of_id)
    timeline = timeline_of(request, actor, clip, compared)
    context = {
        "clip": clip,
        "timeline": timeline,
        "timeline_template": timeline and "timeline/timeline.html",
        "playback": playback(request, actor, clip) if clip.audio else None,
        "entries": entries(project, captions),
        "flags": clip.flags.select_related("member__user").order_by("id"),
        "duplicates": duplicates[:10] if clip.content_hash else [],
        "changes": BulkChange.choices,
        **_known_names(project),
    }
    return render(request, "supervision/clip.html", context)


def _with_badges(clips: QuerySet[Clip]) -> QuerySet[Clip]:
    duplicates = Clip.objects.filter(
        project=OuterRef("project"), content_hash=OuterRef("content_hash")
    )
    return clips.select_related("scene", "example", "draft").annotate(
        is_flagged=Exists(Flag.objects.filter(clip=OuterRef("pk"), resolved_at=None)),
        has_duplicate=Exists(duplicates.exclude(pk=OuterRef("pk")).exclude(content_hash="")),
    )


def _load(ids: Sequence[int]) -> list[Clip]:
    captions = Prefetch("captions", Caption.objects.defer("words", "given_tokens").order_by("id"))
    clips = _with_badges(Clip.objects.defer("peaks")).prefetch_related(captions).in_bulk(ids)
    return [clips[pk] for pk in ids if pk in clips]


def _row(clip: Clip, project: Project, search: Search, filters: dict[str, Any]) -> dict[str, Any]:
    """A clip with a few of its captions: first those that made the search find it."""

    def distance(caption: Caption) -> tuple[bool, ...]:
        return (
            not search.is_in(caption.searchable),
            caption.member_id != filters.get("rater", caption.member_id),
            caption.language != filters.get("language", project.language),
            caption.state not in Caption.COUNTED,
        )

    def line(caption: Caption) -> dict[str, Any]:
        text = caption.summary
        is_elsewhere = search.is_in(caption.searchable) and not search.is_in(folded(text))
        rest = [*caption.answers.values(), *(event["caption"] for event in caption.events)]
        answers = " · ".join(filter(None, rest)) if is_elsewhere else ""
        return {
            "caption": caption,
            "is_counted": caption.state in Caption.COUNTED,
            "text": search.marked(text),
            "answers": search.marked(answers),
        }

    captions = sorted(clip.captions.all(), key=distance)
    return {
        "clip": clip,
        "lines": [line(caption) for caption in captions[:CAPTIONS_SHOWN]],
        "more": max(0, len(captions) - CAPTIONS_SHOWN),
    }


def _known_names(project: Project) -> dict[str, Any]:
    return {"scenes": project.scenes.all(), "splits": project.split_names}


def _report(request: HttpRequest, changed: int, passed_over: int) -> None:
    if changed:
        text = ngettext("Changed %(count)s clip.", "Changed %(count)s clips.", changed)
        messages.success(request, text % {"count": changed})
    if passed_over:
        text = ngettext(
            "%(count)s clip was left as it is, because it is private or has no media.",
            "%(count)s clips were left as they are, because they are private or have no media.",
            passed_over,
        )
        messages.warning(request, text % {"count": passed_over})
