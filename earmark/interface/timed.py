"""Decides whether files with times hold events of whole clips, or captions of parts of them.

A system that captions the references' own spans is scored on each as a clip. One that finds its
own spans is scored on whole clips.
"""

from collections import Counter
from collections.abc import Callable, Iterable, Mapping
from contextlib import suppress
from dataclasses import replace
from typing import NamedTuple

from earmark.errors import InputError
from earmark.files.clip_names import NameIndex
from earmark.files.label_rows import Label, LabelFile
from earmark.files.timed_layouts import TIMED_ONLY

MOST_OWN_SPANS = 0.05  # As a share. A few stray rows do not make a file of parts a timed one.


class FilesToScore(NamedTuple):
    references: LabelFile
    systems: Mapping[str, LabelFile]
    is_timed: bool = False  # Whether the timed metrics are the default.


def choose_reading(read: Callable[[bool], FilesToScore], *, asks_for_timed: bool) -> FilesToScore:
    """`read` reads all the files, with times as events or else as parts."""
    try:
        whole = read(True)
    except InputError:
        if not asks_for_timed:
            with suppress(InputError):
                return read(False)
        raise
    references, systems, _ = whole
    if not references.has_events:
        return whole
    is_whole = asks_for_timed or references.layout in TIMED_ONLY
    if systems:
        is_whole = is_whole or any(_is_about_whole_clips(x, references) for x in systems.values())
    if not (is_whole or (not systems and _raters_differ(references))):
        with suppress(InputError):
            return read(False)
    is_timed = not systems or any(own.has_events for own in systems.values())
    named = {name: _named_as(own, references) for name, own in systems.items()}
    return FilesToScore(references, named, is_timed)


def _is_about_whole_clips(system: LabelFile, references: LabelFile) -> bool:
    """Whether it has spans of its own, or one caption for clips that have several spans."""
    known = {clip: _spans(labels) for clip, labels in references.by_clip().items()}
    index = NameIndex(known)
    theirs = {name: known[fits[0]] for name in system.clips if (fits := index.find(name))}
    if not system.has_events:
        return len(theirs) == len(system.clips) and any(len(own) > 1 for own in theirs.values())
    own = {name: _spans(labels) for name, labels in system.by_clip().items()}
    shared = [name for name in own if name in theirs]
    new = sum(len(own[name] - theirs[name]) for name in shared)
    return not shared or new > MOST_OWN_SPANS * sum(len(own[name]) for name in shared)


def _raters_differ(references: LabelFile) -> bool:
    """Whether people marked their own spans, and did not caption the same ones."""
    counts = Counter(
        (clip, span)
        for clip, labels in references.by_clip().items()
        if sum(bool(label.events) for label in labels) > 1
        for label in labels
        for span in _spans([label])
    )
    return 2 * sum(count == 1 for count in counts.values()) > len(counts)


def _spans(labels: Iterable[Label]) -> set[tuple[float, float]]:
    """Rounded, as tables round them."""
    spans = (span for label in labels for event in label.events for span in event.spans)
    return {(round(onset, 2), round(offset, 2)) for onset, offset in spans}


def _named_as(system: LabelFile, references: LabelFile) -> LabelFile:
    """Two files about one recording each are about the same one, if either does not name it."""
    is_nameless = "sidecar" in (system.layout, references.layout)
    if not (is_nameless and len(system.clips) == len(references.clips) == 1):
        return system
    labels = [
        replace(label, file_name=name) for label in system.labels for name in references.clips
    ]
    clips = dict(zip(references.clips, system.clips.values(), strict=True))
    return replace(system, labels=labels, clips=clips)
