"""What evaluators answered, as the columns that the statistics read."""

from collections.abc import Collection, Container, Hashable, Iterable, Sequence
from dataclasses import dataclass
from typing import Any, TypeVar, cast

import numpy as np

from earmark.files.rating_records import HUMAN as HUMAN
from earmark.files.rating_records import Choice as Choice
from earmark.files.rating_records import Kind as Kind
from earmark.files.rating_records import Marking as Marking
from earmark.files.rating_records import Rating as Rating
from earmark.files.rating_records import Records as Records
from earmark.files.rating_records import Vote as Vote
from earmark.files.recordings import recordings_of

R = TypeVar("R", bound=Rating | Vote | Marking)


def count_runs(marked: Collection[int]) -> int:
    """The number of hallucinations among marked positions: adjacent words count as one."""
    positions = set(marked)
    return sum(position - 1 not in positions for position in positions)


def positions_text(marked: Iterable[int]) -> str:
    """The positions as the `marked_words` column holds them: from 1, between spaces."""
    return " ".join(str(position + 1) for position in sorted(marked))


@dataclass(frozen=True, slots=True)
class Columns:
    """The ratings that have a score, as one array per field, with names replaced by numbers."""

    clip: np.ndarray
    item: np.ndarray
    evaluator: np.ndarray
    score: np.ndarray
    recording: np.ndarray | None = None  # None if every clip is a recording of its own.

    @classmethod
    def by_system(cls, ratings: Iterable[Rating]) -> dict[str, "Columns"]:
        """A clip or an evaluator has the same number in every system's columns."""
        ratings = list(ratings)
        given = [rating for rating in ratings if rating.score is not None]
        recording = recording_column(given, ratings)
        clip = numbered([rating.clip for rating in given])
        item = numbered([(rating.clip, rating.item) for rating in given])
        evaluator = numbered([rating.evaluator for rating in given])
        score = np.array([rating.score for rating in given], dtype=float)
        rows: dict[str, list[int]] = {}
        for row, rating in enumerate(given):
            rows.setdefault(rating.system, []).append(row)
        return {
            system: cls(clip[own], item[own], evaluator[own], score[own], recording[own])
            for system, own in rows.items()
        }


def without_evaluators(ratings: Iterable[R], names: Container[str]) -> list[R]:
    """The ratings, with those of the named evaluators turned into missing ones."""
    return [cast(R, each.as_missing()) if each.evaluator in names else each for each in ratings]


def count_answers(records: Records) -> dict[str, Any]:
    """The counts that every result starts with."""
    given = [record for record in records if not record.is_missing]
    return {
        "clips": len({record.clip for record in given}),
        "recordings": len(np.unique(recording_column(given, records))),
        "evaluators": len({record.evaluator for record in given} - {""}),
        "ratings": len(given),
        "missing": len(records) - len(given),
    }


def recordings_in(records: Iterable[Rating | Vote | Marking]) -> dict[str, int]:
    """The number of each clip's recording."""
    return recordings_of(dict.fromkeys((record.clip, record.source) for record in records))


def recording_column(given: Iterable[R], records: Iterable[R]) -> np.ndarray:
    """The recording of each `given` record. All `records` decide what a source names."""
    recordings = recordings_in(records)
    return numbered([recordings[record.clip] for record in given])


def numbered(names: Sequence[Hashable]) -> np.ndarray:
    """An integer code for each name, in the order of first appearance."""
    numbers: dict[Hashable, int] = {}
    return np.array([numbers.setdefault(name, len(numbers)) for name in names], dtype=np.int64)
