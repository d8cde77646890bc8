"""The events in label files: which of them a clip can take, and which are stored already."""

from collections.abc import Iterable, Iterator, Mapping
from typing import Any

from annotation.events import MAX_EVENT_CHARACTERS, Events, count_spans
from earmark.errors import InputError
from earmark.events import MAX_SPANS, Event, Span, checked_span
from earmark.messages import Message

Signature = frozenset[tuple[str, float, float]]


def signature(events: Iterable[Mapping[str, Any]]) -> Signature:
    """What stays the same in any file format: each span's sentence, and its times to the ms."""
    return frozenset(
        (" ".join(event["caption"].split()), round(start, 3), round(end, 3))
        for event in events
        for start, end in event["spans"]
    )


def fitting_events(events: Iterable[Event], duration: float | None) -> tuple[Events, list[Message]]:
    """The events that a clip of this duration can take, and why each of the rest was left out."""
    problems: list[Message] = []

    def spans_of(event: Event) -> Iterator[list[float]]:
        for span in sorted(set(event.spans)):
            try:
                yield _checked(event.caption, span, duration)
            except InputError as error:
                problems.append(error.with_traceback(None))

    kept = [{"caption": e.caption, "spans": spans} for e in events if (spans := [*spans_of(e)])]
    if count_spans(kept) > MAX_SPANS:
        return [], [Message("A caption can have %(limit)s spans at most.", limit=MAX_SPANS)]
    return kept, problems


def _checked(text: str, span: Span, duration: float | None) -> list[float]:
    if len(text) > MAX_EVENT_CHARACTERS:
        raise InputError(
            "“%(text)s…” has more than %(limit)s characters.",
            text=text[:80], limit=MAX_EVENT_CHARACTERS,
        )  # fmt: skip
    if span.onset == span.offset:
        raise InputError(
            "“%(text)s” at %(start)s s has no length.", text=text[:80], start=f"{span.onset:.10g}"
        )
    return [*map(float, checked_span(text, *span, duration))]
