"""Helps slow work go in batches, and report its progress to a job page or a terminal."""

import gc
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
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


@contextmanager
def fewer_garbage_collections() -> Iterator[None]:
    """For work on millions of rows, which Python would search for cycles again and again."""
    usual = gc.get_threshold()
    gc.set_threshold(1_000_000)
    try:
        yield
    finally:
        gc.set_threshold(*usual)
