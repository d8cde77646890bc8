"""The names and labels of the metrics. Imports nothing heavy, so pages can use it."""

import os
from collections.abc import Iterable
from typing import Literal, get_args

from earmark.errors import InputError
from earmark.metrics.registry import RANKING, REGISTRY

Protocol = Literal["paper", "coco"]
PROTOCOLS: tuple[Protocol, ...] = get_args(Protocol)

# Each metric's name, and the columns of scores that it produces.
METRICS = {name: tuple(metric.columns) for name, metric in REGISTRY.items()}
WORD_METRICS = ("bleu", "rouge_l", "cider_d")  # These need no model and no other program.
LABELS = {name: label for metric in REGISTRY.values() for name, label in metric.columns.items()}
HIGHEST = {column: metric.highest for metric in REGISTRY.values() for column in metric.columns}
# Typical or padded captions can raise the other metrics, but not this one. No system is called
# best against it.
CROSS_CHECK = "cider_d"
LOWER_MARK = "↓"  # Ends the label of a column in which lower is better.
_LOWER = {column for metric in REGISTRY.values() for column in metric.lower_is_better}

# Raise it with any change that moves a score: it is part of every signature.
VERSION = 2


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
    defaults = ",".join(name for name, metric in REGISTRY.items() if metric.is_default)
    return parse_metrics(os.environ.get("EARMARK_METRICS") or defaults)


def label_of(column: str) -> str:
    """A column's title. One that came with a system's file is its own title."""
    return f"{LABELS[column]} {LOWER_MARK}" if column in _LOWER else LABELS.get(column, column)


def is_lower_better(column: str) -> bool:
    return label_of(column).endswith(LOWER_MARK)


def headline(columns: Iterable[str]) -> str:
    """The column that ranks systems: of those at hand, the one that agrees best with people."""
    present = set(columns)
    return next((column for column in RANKING if column in present), "")
