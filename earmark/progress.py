"""The callback with which slow work reports its progress to a job page or a terminal."""

from typing import Protocol


class Progress(Protocol):
    """Cheap enough to call for every item. It raises to cancel the work."""

    def __call__(self, stage: str, done: int, total: int, /) -> None: ...


def no_progress(stage: str, done: int, total: int, /) -> None:
    """The default `Progress`, which does nothing."""
