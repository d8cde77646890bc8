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
