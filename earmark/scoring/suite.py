"""Scores one hypothesis per clip, as sufficient statistics ("stats") that add up over clips.

A resample of the clips is then a matrix product, also for COCO's BLEU, which is not a mean of its
clips' scores. A clip's stats are those of each measure in turn, and then 1 if it was scored.
"""

from collections.abc import Collection, Hashable, Mapping, Sequence
from typing import Any

import numpy as np

from earmark.errors import InputError
from earmark.metrics.measure import Context, Floats, Measure, Options
from earmark.metrics.registry import METRICS
from earmark.metrics.semantic import Semantic
from earmark.metrics.sentences import (
    Pair,
    Protocol,
    References,
    Sentence,
    leave_one_out,
    reference_sets,
    resized,
)

MOST_TURNS = 10  # CIDEr-D's weights are computed for each turn, so further references share one.


class Scorer:
    def __init__(
        self,
        references: Sequence[References],
        protocol: Protocol,
        metrics: Collection[str],
        semantic: Semantic | None = None,
        *,
        context: Context | None = None,
        clips: Sequence[Hashable] = (),
    ) -> None:
        """`context` may hold measures that are made already, and `clips` names the clips."""
        self.references, self.protocol = references, protocol
        self.clips = clips or range(len(references))
        self.context = context or Context(references, Options(protocol))
        if semantic:
            self.context.measures["semantic"] = semantic
        self.measures = {name: self.context.measure(name) for name in METRICS if name in metrics}
        self.failures: dict[str, InputError] = {}  # The metrics that have failed since.
        ends = np.cumsum([measure.width for measure in self.measures.values()])
        self.slices = {
            name: slice(end - measure.width, end)
            for (name, measure), end in zip(self.measures.items(), ends, strict=True)
        }

    @property
    def metrics(self) -> list[str]:
        return [name for name in self.measures if name not in self.failures]

    @property
    def columns(self) -> list[str]:
        return [column for name in self.metrics for column in METRICS[name]]

    @property
    def semantic(self) -> Semantic | None:
        measure = self.measures.get("semantic")
        return measure if isinstance(measure, Semantic) else None

    def system(self, captions: Sequence[Sentence]) -> Floats:
        """The stats of a system's captions, a row for each clip."""
        return self.pairs(
            [
                [(caption, each) for each in reference_sets(references, self.protocol)]
                for caption, references in zip(captions, self.references, strict=True)
            ],
            self.clips,
        )

    def human(self, lengths: Sequence[int] = ()) -> Floats:
        """The stats of the references against each other; zeros for a clip with only one.

        With `lengths`, each clip's hypotheses are first cut or padded to its number of tokens,
        unless that is 0: a missing caption is no matter of length.
        """
        clips: list[Sequence[Pair]] = [leave_one_out(each) for each in self.references]
        for index, length in enumerate(lengths):
            if length:
                clips[index] = [(resized(own, length), others) for own, others in clips[index]]
        if self.protocol == "paper" or not any(clips):
            return self._stats(clips, self.clips, self.measures)
        # In each turn one reference of every clip is the hypothesis, and so is left out of
        # CIDEr-D's weights, as it would be if the COCO tools were run once for each.
        sizes = np.array([[len(pairs)] for pairs in clips])
        turns = min(sizes.max(), MOST_TURNS)
        total: Floats = np.zeros(1)
        for turn in range(turns):
            others = [pairs[turn % len(pairs)][1] for pairs in clips if pairs]
            measures = {name: each.for_references(others) for name, each in self.measures.items()}
            taken = [pairs[turn::turns] for pairs in clips]
            total = total + self._stats(taken, self.clips, measures) * [
                [len(each)] for each in taken
            ]
        return total / sizes.clip(min=1)

    def pairs(self, clips: Sequence[Sequence[Pair]], names: Sequence[Hashable] = ()) -> Floats:
        """A row for each clip: the mean stats of its (hypothesis, references) pairs."""
        return self._stats(clips, names or range(len(clips)), self.measures)

    def notes(self, captions: Sequence[Sentence]) -> dict[str, list[Any]]:
        """The measures' notes on each of a system's captions, against all its references."""
        pairs = list(zip(captions, self.references, strict=True))
        notes: dict[str, list[Any]] = {}
        for name in self.metrics:
            try:
                notes |= self.measures[name].notes(pairs, self.clips)
            except InputError as error:
                self.failures[name] = error
        return notes

    def to_scores(self, stats: Floats) -> Floats:
        """Turns the last axis, one clip's stats or a sum of many, into a score per column."""
        with np.errstate(invalid="ignore"):
            scores = [
                self.measures[name].to_scores(stats[..., self.slices[name]], stats[..., -1:])
                for name in self.metrics
            ]
        return np.concatenate([stats[..., :0], *scores], axis=-1)

    def per_clip(self, stats: Floats) -> dict[str, list[float | None]]:
        """Each clip's score, by column; None for a clip that has none."""
        return by_column(self.columns, np.where(stats[:, -1:], self.to_scores(stats), np.nan))

    def _stats(
        self,
        clips: Sequence[Sequence[Pair]],
        names: Sequence[Hashable],
        measures: Mapping[str, Measure],
    ) -> Floats:
        pairs = [pair for pairs in clips for pair in pairs]
        sizes = np.array([len(pairs) for pairs in clips], int)
        owners = np.repeat(np.arange(len(clips)), sizes)
        by_pair = np.ones((len(pairs), sum(each.width for each in measures.values()) + 1))
        for name in self.metrics if pairs else ():
            try:
                own = measures[name].stats(pairs, [names[owner] for owner in owners.tolist()])
                by_pair[:, self.slices[name]] = own
            except InputError as error:
                self.failures[name] = error

        stats = np.zeros((len(clips), by_pair.shape[1]))
        np.add.at(stats, owners, by_pair)
        return stats / np.maximum(sizes, 1)[:, None]


def by_column(columns: Sequence[str], scores: Floats) -> dict[str, list[float | None]]:
    """The columns of `scores`, a row for each clip, as lists with None for NaN."""
    values = scores.astype(object)
    values[np.isnan(scores)] = None
    return dict(zip(columns, values.T.tolist(), strict=True))
