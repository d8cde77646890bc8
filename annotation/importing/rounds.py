"""Divides an import into rounds, so that neither its files nor the project need fit in memory.

Label files are read one at a time into a temporary file. A round then takes some of the clips that
they name, with the stored clips that those names could mean. Names with one `recording_key` are
always in one round, whichever files they are in, so rounds need not know of each other.
"""

from array import array
from bisect import bisect_right
from collections.abc import Iterable, Iterator
from dataclasses import fields, replace
from itertools import groupby
from operator import attrgetter
from typing import Any, NamedTuple

import numpy as np

from annotation.spools import Spool, sorted_by_key
from earmark.events import Event, Span
from earmark.files.clip_names import Part, recording_key
from earmark.files.label_rows import ClipFacts, Label, LabelFile, is_tidy_name
from earmark.progress import batched
from projects.bulk import id_list
from projects.models import Clip, Project

ROWS_IN_A_ROUND = 50_000  # Clips and captions.
IDS_IN_A_QUERY = 2_000

_label_fields = attrgetter(*(field.name for field in fields(Label)))
_clip_fields = attrgetter(*(field.name for field in fields(ClipFacts)))


class NamedClip(NamedTuple):
    """What one label file says about one clip."""

    position: int  # Among all that the import's files name.
    file: int  # The file's number, from 0.
    name: str
    facts: ClipFacts
    labels: list[Label]


class Round(NamedTuple):
    clips: list[NamedClip]
    end: int  # Later rounds have no position below this.

    def names(self) -> Iterator[str]:
        """All under which a stored clip may be looked for."""
        for clip in self.clips:
            yield clip.name
            if part := clip.facts.part:
                yield from (part.recording, *part.names())
            if original := clip.facts.original:
                yield original[0]


class NamedClips:
    """The clips of all of an import's label files, in order."""

    def __init__(self, files: Iterable[LabelFile]) -> None:
        self._keys, self._sizes = array("q"), array("i")
        self._rows = Spool[Any](self._rows_of(files))

    def __len__(self) -> int:
        return len(self._rows)

    def __iter__(self) -> Iterator[NamedClip]:
        return map(_named_clip, self._rows)

    def as_one_round(self) -> Round:
        return Round(list(self), len(self))

    def rounds(self) -> Iterator[Round]:
        numbers, round_at = self._round_numbers()
        rows: Iterable[Any] = self._rows
        if (np.diff(numbers) < 0).any():
            rows = sorted_by_key(zip(map(int, numbers), rows, strict=True))
        last = numbers.max(initial=0)
        for number, own in groupby(rows, lambda row: numbers.item(row[0])):
            end = len(self) if number == last else bisect_right(round_at, number)
            yield Round(list(map(_named_clip, own)), end)

    def _round_numbers(self) -> tuple[np.ndarray, np.ndarray]:
        """For each position: its clip's round, and the round in which a new key there would be.

        A clip is in the round of the first that has its key.
        """
        _, firsts, key_numbers = np.unique(self._keys, return_index=True, return_inverse=True)
        first = firsts[key_numbers]
        sizes = np.bincount(first, weights=self._sizes, minlength=len(self)).astype(int)
        round_at = ((sizes.cumsum() - sizes) // ROWS_IN_A_ROUND).astype(np.int32)
        return round_at[first], round_at

    def _rows_of(self, files: Iterable[LabelFile]) -> Iterator[tuple[Any, ...]]:
        # No variable holds a file, which would then stay in memory while the next is read.
        for number, clips in enumerate(map(_clips_of, files)):
            for name, facts, labels in clips:
                position = len(self._keys)
                self._keys.append(_key(facts.part.recording if facts.part else name))
                self._sizes.append(1 + len(labels))
                yield position, number, name, _plain_facts(facts), [*map(_plain_label, labels)]


def _clips_of(file: LabelFile) -> Iterator[tuple[str, ClipFacts, list[Label]]]:
    for name, labels in file.by_clip().items():
        yield name, file.clips[name], labels


# A `Spool` takes only built-in types, and a named tuple is none.


def _plain_facts(facts: ClipFacts) -> tuple[Any, ...]:
    part: Any = facts.part and tuple(facts.part)
    return _clip_fields(replace(facts, part=part) if part else facts)


def _plain_label(label: Label) -> tuple[Any, ...]:
    events: Any = label.events and [(text, [*map(tuple, spans)]) for text, spans in label.events]
    return _label_fields(replace(label, events=events) if events else label)


def _named_clip(row: tuple[Any, ...]) -> NamedClip:
    position, file, name, plain_facts, plain_labels = row
    facts, labels = ClipFacts(*plain_facts), [Label(*label) for label in plain_labels]
    if facts.part:
        facts.part = Part(*facts.part)
    for label in labels:
        if label.events:
            label.events = tuple(
                Event(text, (*map(Span._make, own),)) for text, own in label.events
            )
    return NamedClip(position, file, name, facts, labels)


class StoredClips:
    """The clips that a project had when the import began, in 16 bytes each."""

    def __init__(self, project: Project) -> None:
        self.untidy_names: set[str] = set()  # Such as " a.wav", which a reader would trim.
        keys, ids = array("q"), array("q")
        rows = project.clips.values_list("pk", "name", "source", "offset")
        for pk, name, source, offset in rows.iterator():
            part = Part.of_clip(name, source, offset, None)
            for key in {_key(name), _key(part.recording)} if part else [_key(name)]:
                keys.append(key)
                ids.append(pk)
            if not is_tidy_name(name):
                self.untidy_names.add(name)
        order = np.argsort(keys)
        self._keys, self._ids = np.asarray(keys)[order], np.asarray(ids)[order]

    def related_to(self, names: Iterable[str]) -> set[int]:
        """The ids of those that have the key of one of these names, or are part of one that has."""
        if not len(self._keys):
            return set()
        keys = np.unique(np.fromiter(map(_key, names), np.int64))
        starts, ends = (self._keys.searchsorted(keys, side) for side in ("left", "right"))
        places = zip(starts.tolist(), ends.tolist(), strict=True)
        return {self._ids.item(place) for start, end in places for place in range(start, end)}


def clip_rows(ids: Iterable[int], *columns: str) -> Iterator[tuple[Any, ...]]:
    """These columns of any number of clips, in the order of their ids."""
    for batch in batched(sorted(ids), IDS_IN_A_QUERY):
        yield from Clip.objects.filter(pk__in=id_list(batch)).order_by("pk").values_list(*columns)


def _key(name: str) -> int:
    return hash(recording_key(name))
