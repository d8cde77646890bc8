"""A timed project's events: their limits, and their form in the API and on pages."""

import json
from collections.abc import Iterable, Mapping
from typing import Any

from django.http import HttpRequest
from rest_framework import serializers

from annotation.models import Caption
from earmark.errors import InputError
from earmark.events import MAX_OVERRUN, MAX_SPANS
from projects.media.api import playback
from projects.models import Clip, Member, Project

Events = list[dict[str, Any]]  # The JSON form of `earmark.events`, which the database stores.

MAX_EVENT_CHARACTERS = 1_000


class SpansField(serializers.ListField):
    child = serializers.ListField(child=serializers.FloatField(), min_length=2, max_length=2)


class EventSerializer(serializers.Serializer):
    caption = serializers.CharField(allow_blank=True, help_text="A sentence about one sound.")
    spans = SpansField(max_length=MAX_SPANS, help_text="Each is [start, end], in seconds.")


def events_field(**options: Any) -> serializers.ListSerializer:
    return serializers.ListSerializer(child=EventSerializer(), max_length=MAX_SPANS, **options)


def events_from_form(text: str) -> Events:
    """Reads the JSON that a page's timeline has put in a form's field."""
    try:
        return list(events_field().run_validation(json.loads(text)))
    except (ValueError, RecursionError, serializers.ValidationError):
        raise InputError("The events could not be read. Reload the page.") from None


def clean_events(
    events: Iterable[Mapping[str, Any]], project: Project, duration: float | None
) -> Events:
    """Checks the events of a clip of this duration, and returns them with their spans in order.

    A span that an event has twice is kept once, as in an import.
    """
    cleaned = [
        {"caption": event["caption"].strip(), "spans": _distinct(event["spans"])}
        for event in events
    ]
    if cleaned and not project.is_timed:
        raise InputError("This project is not timed, so its captions have no events.")
    if count_spans(cleaned) > MAX_SPANS:
        raise InputError("A caption can have %(limit)s spans at most.", limit=MAX_SPANS)
    for number, event in enumerate(cleaned, 1):
        _check_event(number, event["caption"], event["spans"], duration)
    return cleaned


def _distinct(spans: Iterable[Iterable[float]]) -> list[list[float]]:
    return sorted(map(list, {*map(tuple, spans)}))


def _check_event(number: int, text: str, spans: list[list[float]], duration: float | None) -> None:
    if not any(map(str.isalnum, text)):
        raise InputError("Event %(number)s has no words. Describe its sound.", number=number)
    if len(text) > MAX_EVENT_CHARACTERS:
        raise InputError(
            "Event %(number)s has more than %(limit)s characters.",
            number=number, limit=MAX_EVENT_CHARACTERS,
        )  # fmt: skip
    if not spans:
        raise InputError("Event %(number)s has no span. Mark when it is heard.", number=number)
    for start, end in spans:
        span = f"{start:g}–{end:g}"
        if not start < end:
            raise InputError(
                "Event %(number)s has the span %(span)s s, which does not end after its start.",
                number=number, span=span,
            )  # fmt: skip
        if not is_in_clip(start, end, duration):
            raise InputError(
                "Event %(number)s has the span %(span)s s, which lies outside the clip.",
                number=number, span=span,
            )  # fmt: skip


def is_in_clip(start: float, end: float, duration: float | None) -> bool:
    length = duration or float("inf")
    return 0 <= start < length and round(end - length, 6) <= MAX_OVERRUN


def count_spans(events: Iterable[Mapping[str, Any]]) -> int:
    return sum(len(event["spans"]) for event in events)


def with_sentences(text: str, events: Iterable[Mapping[str, Any]]) -> str:
    """The sentences of a caption's events and then its own, one to a line."""
    return "\n".join([*(event["caption"] for event in events), text])


def timeline_of(
    request: HttpRequest, actor: Member, clip: Clip, captions: Iterable[Caption]
) -> dict[str, Any] | None:
    """What timeline/timeline.html needs to lay captions over one another. None without events."""
    groups = [
        {"name": str(c.member or c.given_rater or c.get_origin_display()), "events": c.events}
        for c in captions
        if c.events
    ]
    return with_sound(request, actor, clip, groups) if groups else None


def with_sound(
    request: HttpRequest, actor: Member, clip: Clip, groups: list[dict[str, Any]]
) -> dict[str, Any]:
    """What timeline/timeline.html needs to show these groups of events."""
    sound = playback(request, actor, clip) if clip.audio else {"duration": clip.duration}
    return {"clip": sound, "groups": groups}
