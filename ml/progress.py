"""How slow work tells a job page or a terminal how far it is."""

from typing import Protocol


class Progress(Protocol):
    """Cheap enough to call for every item. It may raise, which is how work is cancelled."""

    def __call__(self, stage: str, done: int, total: int, /) -> None: ...


def no_progress(stage: str, done: int, total: int, /) -> None:
    """The progress of work that no one is watching."""
