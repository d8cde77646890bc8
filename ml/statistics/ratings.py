"""Ratings as plain values, and as the columns that the statistics read."""

from collections.abc import Container, Hashable, Iterable, Sequence
from dataclasses import dataclass, replace

import numpy as np

HUMAN = "human"  # The system that references belong to.


@dataclass(frozen=True, slots=True)
class Rating:
    clip: str
    system: str
    item: str  # Tells apart the captions that one system has for one clip.
    evaluator: str
    score: float | None  # None: asked for, but not given.


@dataclass(frozen=True, slots=True)
class Columns:
    """The ratings that have a score, as one array per field, with names replaced by numbers."""

    clip: np.ndarray
    item: np.ndarray
    evaluator: np.ndarray
    score: np.ndarray

    @classmethod
    def by_system(cls, ratings: Iterable[Rating]) -> dict[str, "Columns"]:
        """A clip or an evaluator has the same number in every system's columns."""
        given = [rating for rating in ratings if rating.score is not None]
        clip = numbered([rating.clip for rating in given])
        item = numbered([(rating.clip, rating.item) for rating in given])
        evaluator = numbered([rating.evaluator for rating in given])
        score = np.array([rating.score for rating in given], dtype=float)
        rows: dict[str, list[int]] = {}
        for row, rating in enumerate(given):
            rows.setdefault(rating.system, []).append(row)
        return {
            system: cls(clip[own], item[own], evaluator[own], score[own])
            for system, own in rows.items()
        }


def without_evaluators(ratings: Iterable[Rating], names: Container[str]) -> list[Rating]:
    """The ratings, with those of the named evaluators turned into missing ones."""
    return [replace(each, score=None) if each.evaluator in names else each for each in ratings]


def numbered(names: Sequence[Hashable]) -> np.ndarray:
    """An integer code for each name, in the order of first appearance."""
    numbers: dict[Hashable, int] = {}
    return np.array([numbers.setdefault(name, len(numbers)) for name in names], dtype=np.int64)
