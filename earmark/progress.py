"""Helps slow work go in batches, and report its progress to a job page or a terminal."""

from collections.abc import Iterable, Iterator
from itertools import islice
from typing import Protocol, TypeVar


class Progress(Protocol):
    """Cheap enough to call for every item. It raises to cancel the work."""

    def __call__(self, stage: str, done: int, total: int, /) -> None: ...


def no_progress(stage: str, done: int, total: int, /) -> None:
    """The default `Progress`, which does nothing."""


Item = TypeVar("Item")


def batched(items: Iterable[Item], size: int) -> Iterator[list[Item]]:
    """Lists of `size` items, the last one shorter. Python has this only from 3.12."""
    rest = iter(items)
    while batch := list(islice(rest, size)):
        yield batch
