"""Events: sentences about one sound each, with the spans of time in which it is heard."""

import math
from collections.abc import Iterable, Mapping
from typing import Any, NamedTuple

from earmark.errors import InputError

MAX_OVERRUN = 1  # Seconds by which a span may end after its clip, since datasets round their times.
MAX_SPANS = 2_000  # Of all of a caption's events. Pairing them takes cubic time at worst.
OPEN_END = math.inf  # Stands for the end of a clip whose duration is not known yet.


class Span(NamedTuple):
    """In seconds from the start of the clip."""

    onset: float
    offset: float


class Event(NamedTuple):
    caption: str
    spans: tuple[Span, ...]


def events_as_json(events: Iterable[Event]) -> list[dict[str, Any]]:
    """The form that the API uses and the database stores."""
    return [{"caption": caption, "spans": list(map(list, spans))} for caption, spans in events]


def events_from_json(data: Iterable[Mapping[str, Any]]) -> tuple[Event, ...]:
    return tuple(
        Event(event["caption"], tuple(Span(*span) for span in event["spans"])) for event in data
    )


def merged(events: Iterable[Event]) -> tuple[Event, ...]:
    """One event for each sentence, in order of onset, with spans that touch or overlap joined.

    Sentences that differ only in capitals, spaces and punctuation are the same.
    """
    spans = sorted((span, event.caption) for event in events for span in event.spans)
    found: dict[str, tuple[str, list[Span]]] = {}
    for span, caption in spans:
        key = "".join(filter(str.isalnum, caption.casefold()))
        _, own = found.setdefault(key, (caption, []))
        if own and span.onset <= own[-1].offset:
            own[-1] = Span(own[-1].onset, max(own[-1].offset, span.offset))
        else:
            own.append(span)
    return tuple(Event(caption, tuple(own)) for caption, own in found.values())


def checked_span(caption: str, onset: float, offset: float, duration: float | None = None) -> Span:
    """The span, or an `InputError` that names it if it is backwards or outside its clip.

    One of no length is kept, since sed_eval counts it.
    """
    details = {"text": caption[:80], "start": f"{onset:.10g}", "end": f"{offset:.10g}"}
    if offset < onset:
        raise InputError("“%(text)s” from %(start)s to %(end)s s is backwards.", **details)
    if duration and (onset >= duration or offset > duration + MAX_OVERRUN):
        raise InputError(
            "“%(text)s” from %(start)s to %(end)s s goes past the clip's end at %(length)s s.",
            length=f"{duration:.6g}",
            **details,
        )
    return Span(onset, offset)


def grouped_events(spans: Iterable[tuple[str, Span]]) -> tuple[Event, ...]:
    """One event for each distinct sentence, with its spans in order."""
    by_sentence: dict[str, list[Span]] = {}
    for sentence, span in spans:
        by_sentence.setdefault(sentence, []).append(span)
    return tuple(Event(sentence, tuple(sorted(own))) for sentence, own in by_sentence.items())


def joined_caption(events: Iterable[Event]) -> str:
    """The caption of a clip that has none of its own: its events' sentences, as they begin."""
    sentences = dict.fromkeys(each.caption for each in sorted(events, key=lambda e: e.spans[:1]))
    parts = (text if text.endswith(tuple(".!?;。！？")) else f"{text};" for text in sentences)
    return " ".join(parts).removesuffix(";")
