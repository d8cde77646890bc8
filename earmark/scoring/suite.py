"""Runs the chosen metrics together, as sufficient statistics ("stats") that add up over clips.

A resample of the clips is then a matrix product, also for COCO's BLEU, which is not a mean of its
clips' scores. A clip's stats are those of each measure in turn, and then 1 if it was scored.
"""

from collections.abc import Collection, Hashable, Iterable, Sequence
from copy import copy
from functools import cached_property
from importlib.metadata import version
from itertools import takewhile
from typing import Any

import numpy as np

from earmark.errors import InputError
from earmark.metrics.measure import Context, Floats, Measure, Options
from earmark.metrics.registry import METRICS, REGISTRY, VERSION, are_all_timed
from earmark.metrics.sentences import (
    Pair,
    References,
    Sentence,
    leave_one_out,
    reference_sets,
)
from earmark.progress import Progress, no_progress
from earmark.scoring.results import Reason
from earmark.text.tokens import is_han

MOST_TURNS = 10  # CIDEr-D's weights are computed for each turn, so further references share one.


class MetricSuite:
    """A metric that cannot be computed is left out, with its reason in `undefined`.

    One may also fail on the way, so read the columns and signatures after scoring.
    """

    def __init__(
        self,
        references: Sequence[References],
        options: Options,
        hypotheses: Iterable[Sentence] = (),
        progress: Progress = no_progress,
        clips: Sequence[Hashable] = (),
    ) -> None:
        """`hypotheses` are the captions that are known ahead, and `clips` names the clips."""
        self.references, self.options = references, options
        self.clips = clips or range(len(references))
        self.measures: dict[str, Measure] = {}
        self._context = Context(references, options, list(hypotheses), progress)
        self._failures: dict[str, InputError] = {}
        for name in (each for each in REGISTRY if each in options.metrics):
            try:
                REGISTRY[name].check(references, options.language)
                self.measures[name] = self._context.measure(name)
            except InputError as error:
                self._failures[name] = error

    def only(self, metrics: Collection[str]) -> "MetricSuite":
        """This suite with only those of its metrics that are listed."""
        part = copy(self)
        part.measures = {name: self.measures[name] for name in self.metrics if name in metrics}
        return part

    @property
    def metrics(self) -> list[str]:
        return [name for name in self.measures if name not in self._failures]

    @property
    def columns(self) -> list[str]:
        return [column for name in self.metrics for column in METRICS[name]]

    @property
    def width(self) -> int:
        """The number of a clip's stats."""
        return sum(each.width for each in self.measures.values()) + 1

    @property
    def undefined(self) -> dict[str, Reason]:
        """The columns that were asked for and cannot be given."""
        failed = (name for name in METRICS if name in self._failures)
        return {
            column: Reason.of(self._failures[name]) for name in failed for column in METRICS[name]
        }

    @property
    def signature(self) -> str:
        has_tokens = not are_all_timed(self.metrics)
        return self._signature("+".join(self.metrics), self.metrics, has_tokens=has_tokens)

    @property
    def signatures(self) -> dict[str, str]:
        """By column."""
        return {
            column: self._signature(column, [name], has_tokens=REGISTRY[name].reads_tokens)
            for name in self.metrics
            for column in METRICS[name]
        }

    def place_of(self, metric: str) -> slice:
        """Where the metric's stats lie on the last axis."""
        before = takewhile(lambda name: name != metric, self.measures)
        start = sum(self.measures[name].width for name in before)
        return slice(start, start + self.measures[metric].width)

    def system(self, captions: Sequence[Sentence]) -> Floats:
        """The stats of a system's captions, a row for each clip."""
        clips = zip(captions, self.references, strict=True)
        return self.pairs([self.pairs_of(*clip) for clip in clips], self.clips)

    def pairs_of(self, caption: Sentence, references: References) -> list[Pair]:
        """The caption with each set of references that the protocol scores it against."""
        return [(caption, each) for each in reference_sets(references, self.options.protocol)]

    def human(self, lengths: Sequence[int] = ()) -> Floats:
        """The stats of the references against each other; zeros for a clip with only one.

        With `lengths`, each clip's hypotheses are first cut or padded to its number of tokens,
        unless that is 0: a missing caption is no matter of length.
        """
        clips: list[Sequence[Pair]] = [leave_one_out(each) for each in self.references]
        for index, length in enumerate(lengths):
            if length:
                clips[index] = [(own.resized(length), others) for own, others in clips[index]]
        if self.options.protocol == "paper" or not any(clips):
            return self.pairs(clips, self.clips)
        # In each turn one reference of every clip is the hypothesis, and so is left out of
        # CIDEr-D's weights, as it would be if the COCO tools were run once for each.
        sizes = np.array([[len(pairs)] for pairs in clips])
        turns = min(sizes.max(), MOST_TURNS)
        total: Floats = np.zeros(1)
        for turn in range(turns):
            others = [pairs[turn % len(pairs)][1] for pairs in clips if pairs]
            taken = [pairs[turn::turns] for pairs in clips]
            stats = self._stats(taken, self.clips, self._context.with_references(others))
            total = total + stats * [[len(each)] for each in taken]
        return total / sizes.clip(min=1)

    def pairs(self, clips: Sequence[Sequence[Pair]], names: Sequence[Hashable]) -> Floats:
        """A row for each named clip: the mean stats of its (hypothesis, references) pairs."""
        return self._stats(clips, names, self._context)

    def notes(self, captions: Sequence[Sentence]) -> dict[str, list[Any]]:
        """The measures' notes on each of a system's captions, against all its references."""
        pairs = list(zip(captions, self.references, strict=True))
        notes: dict[str, list[Any]] = {}
        for name in self.metrics:
            try:
                notes |= self.measures[name].notes(pairs, self.clips)
            except InputError as error:
                self._failures[name] = error
        return notes

    def to_scores(self, stats: Floats) -> Floats:
        """Turns the last axis, one clip's stats or a sum of many, into a score per column."""
        with np.errstate(invalid="ignore"):
            scores = [
                self.measures[name].to_scores(stats[..., self.place_of(name)], stats[..., -1:])
                for name in self.metrics
            ]
        return np.concatenate([stats[..., :0], *scores], axis=-1)

    def overall(self, stats: Floats) -> dict[str, float]:
        """The scores over all clips, without the columns that have none."""
        return by_column(self.columns, self.to_scores(stats.sum(axis=0)))

    def per_clip(self, stats: Floats) -> dict[str, list[float | None]]:
        """Each clip's score, by column; None for a clip that has none."""
        scores = np.where(stats[:, -1:], self.to_scores(stats), np.nan)
        values = scores.astype(object)
        values[np.isnan(scores)] = None
        return dict(zip(self.columns, values.T.tolist(), strict=True))

    def _stats(
        self, clips: Sequence[Sequence[Pair]], names: Sequence[Hashable], context: Context
    ) -> Floats:
        pairs = [pair for pairs in clips for pair in pairs]
        sizes = np.array([len(pairs) for pairs in clips], int)
        owners = np.repeat(np.arange(len(clips)), sizes)
        owner_names = [names[owner] for owner in owners.tolist()]
        by_pair = np.ones((len(pairs), self.width))
        for name in self.metrics if pairs else ():
            try:
                by_pair[:, self.place_of(name)] = context.measure(name).stats(pairs, owner_names)
            except InputError as error:
                self._failures[name] = error

        stats = np.zeros((len(clips), by_pair.shape[1]))
        np.add.at(stats, owners, by_pair)
        return stats / np.maximum(sizes, 1)[:, None]

    def _signature(self, title: str, metrics: Sequence[str], *, has_tokens: bool) -> str:
        details = [each for name in metrics for each in self.measures[name].details]
        tokens = [f"tok:{self._tokenizer}"] * has_tokens
        parts = [f"protocol:{self.options.protocol}", *tokens, *dict.fromkeys(details)]
        return "|".join([title, *parts, f"version:{VERSION}"])

    @cached_property
    def _tokenizer(self) -> str:
        """Its name in signatures. Chinese words depend on jieba's version."""
        tokens = {token for clip in self.references for each in clip for token in each.tokens}
        if self.options.tokenizer == "word" and any(map(is_han, tokens)):
            return f"word-jieba-{version('jieba')}"
        return self.options.tokenizer


def by_column(columns: Sequence[str], values: Floats) -> dict[str, Any]:
    """Each column's score or interval, without those that are NaN."""
    pairs = zip(columns, values, strict=True)
    return {column: value.tolist() for column, value in pairs if not np.isnan(value).any()}
