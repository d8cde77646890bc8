"""A timed caption as listeners see it, without what would tell who wrote it.

People drag a boundary to the millisecond, and models write whole seconds. People group a sound's
spans, and models write a line for each. Only some write a caption of the whole clip. So a study
shows events alone, one for each sentence, in order of onset, and on one grid of times.

In a timed study, a caption's text is its events' sentences, one to a line.
"""

import math
from collections.abc import Iterable, Mapping, Sequence
from typing import Any

from annotation.events import Events
from earmark.events import events_as_json, events_from_json, merged

STEPS = (1.0, 0.5, 0.1)  # Seconds. The last is used if no source is coarser.
ON_GRID_FROM = 0.8  # The share of a source's boundaries that must lie on a grid for it to show.

GivenEvents = Sequence[Mapping[str, Any]]
Timeline = tuple[GivenEvents, float]  # With its clip's duration.


def shared_step(sources: Iterable[Sequence[Timeline]]) -> float:
    """The coarsest of `STEPS` that any source keeps to."""
    return max(map(_step_of, sources))


def _step_of(source: Sequence[Timeline]) -> float:
    # Everyone uses a clip's ends, so they tell nothing.
    times = [
        time
        for events, duration in source
        for event in events
        for span in event["spans"]
        for time in span
        if 0 < time < duration - STEPS[-1]
    ]
    for step in STEPS:
        count = sum(abs(math.remainder(time, step)) < 1e-6 for time in times)
        if times and count >= ON_GRID_FROM * len(times):
            return step
    return STEPS[-1]


def blinded(events: GivenEvents, step: float, duration: float) -> Events:
    """One event for each sentence, in order of onset, and on a grid of `step` seconds."""
    tidy = [{**each, "caption": " ".join(each["caption"].split())} for each in events]
    return events_as_json(merged(events_from_json(on_grid(tidy, step, duration))))


def on_grid(events: Events, step: float, duration: float, stretch: float = 1) -> Events:
    """Multiplies the times by `stretch` and rounds them. Every span stays, within the clip."""
    last = max(1, round(duration / step))  # The line of the grid that stands for the clip's end.

    def rounded(span: Sequence[float]) -> list[float]:
        onset, offset = (round(time * stretch / step) for time in span)
        onset = min(onset, last - 1)
        offset = min(max(offset, onset + 1), last)
        return [round(onset * step, 3), round(duration if offset == last else offset * step, 3)]

    return [event | {"spans": [*map(rounded, event["spans"])]} for event in events]


def as_lines(events: Events) -> str:
    return "\n".join(event["caption"] for event in events)


def with_lines(events: Events, text: str) -> Events:
    """The events with the lines of `text` as their sentences."""
    lines = text.split("\n")
    return [event | {"caption": line} for event, line in zip(events, lines, strict=False)]


def as_typed(events: Events) -> str:
    """The events on one line, as `read_timed_reply` reads them."""
    return "; ".join(
        f"[{onset:g} - {offset:g}] {event['caption']}"
        for event in events
        for onset, offset in event["spans"]
    )
