"""Events: sentences about one sound each, with the spans of time in which it is heard."""

from collections.abc import Iterable, Mapping
from typing import Any, NamedTuple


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


def as_sentence(events: Iterable[Event]) -> str:
    """The events' sentences in a row, to stand in for a caption of the whole clip."""
    return "; ".join(dict.fromkeys(event.caption.rstrip(".。;； ") for event in events))
