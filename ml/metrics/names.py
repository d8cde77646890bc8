"""The names and labels of the metrics. Imports nothing heavy, so pages can use it."""

import os
from collections.abc import Iterable
from typing import Literal, get_args

from ml.errors import InputError

Protocol = Literal["paper", "coco"]
PROTOCOLS: tuple[Protocol, ...] = get_args(Protocol)

# Each metric's name, and the columns of scores that it produces.
METRICS = {
    "bleu": ("bleu_1", "bleu_2", "bleu_3", "bleu_4"),
    "rouge_l": ("rouge_l",),
    "cider_d": ("cider_d",),
    "semantic": ("semantic",),
}
WORD_METRICS = ("bleu", "rouge_l", "cider_d")  # These need no model.

LABELS = {
    "bleu_1": "BLEU-1",
    "bleu_2": "BLEU-2",
    "bleu_3": "BLEU-3",
    "bleu_4": "BLEU-4",
    "rouge_l": "ROUGE-L",
    "cider_d": "CIDEr-D",
    "semantic": "Semantic",
}

# Raise it with any change that moves a score: it is part of every signature.
VERSION = 1

_CLOSEST_TO_PEOPLE_FIRST = ("semantic", "cider_d", "rouge_l", "bleu_4")


def parse_metrics(text: str) -> list[str]:
    """The metrics named in a text such as "BLEU, rouge-l", in the usual order."""
    names = text.lower().replace("-", "_").replace(",", " ").split()
    if not names or not METRICS.keys() >= set(names):
        raise InputError(
            "“%(text)s” is not a list of metrics. Choose from %(known)s.",
            text=text,
            known=", ".join(METRICS),
        )
    return [name for name in METRICS if name in names]


def default_metrics() -> list[str]:
    return parse_metrics(os.environ.get("EARMARK_METRICS") or ",".join(METRICS))


def headline(columns: Iterable[str]) -> str:
    """The column that ranks systems: of those at hand, the one that agrees best with people."""
    present = set(columns)
    return next((column for column in _CLOSEST_TO_PEOPLE_FIRST if column in present), "")
