"""Scores one hypothesis per clip, as sufficient statistics ("stats") that add up over clips.

A resample of the clips is then a matrix product, also for COCO's BLEU, which is not a mean of its
clips' scores.
"""

from collections.abc import Callable, Collection, Sequence

import numpy as np

from ml.metrics import bleu
from ml.metrics.bleu import Floats
from ml.metrics.cider import Cider
from ml.metrics.names import METRICS, Protocol
from ml.metrics.protocols import Pair, human_pairs, reference_sets
from ml.metrics.rouge import rouge_l
from ml.metrics.semantic import Semantic
from ml.metrics.sentences import References, Sentence

Measure = Callable[[Sentence, References], float]

SEMANTIC = -2  # Its index in a clip's stats. The last one is 1 if the clip was scored, else 0.


class Scorer:
    def __init__(
        self,
        references: Sequence[References],
        protocol: Protocol,
        metrics: Collection[str],
        semantic: Semantic | None = None,
    ) -> None:
        self.references = references
        self.protocol = protocol
        self.semantic = semantic
        self.columns = [column for name in METRICS if name in metrics for column in METRICS[name]]
        self._with_bleu = "bleu" in metrics
        self._pools_bleu = self._with_bleu and protocol == "coco"
        self._measures: dict[str, Measure] = {}
        if "rouge_l" in metrics:
            self._measures["rouge_l"] = rouge_l
        if "cider_d" in metrics:
            self._measures["cider_d"] = Cider(references)
        if semantic:
            self._measures["semantic"] = semantic

    def system(self, captions: Sequence[Sentence]) -> Floats:
        """The stats of a system's captions, a row for each clip."""
        return self.pairs(
            [
                [(caption, each) for each in reference_sets(references, self.protocol)]
                for caption, references in zip(captions, self.references, strict=True)
            ]
        )

    def human(self) -> Floats:
        """The stats of the references against each other; zeros for a clip with only one."""
        clips = [human_pairs(references, self.protocol) for references in self.references]
        measures = dict(self._measures)
        if self.protocol == "coco" and "cider_d" in measures and any(clips):
            # The first reference is now the hypothesis, so the IDF weights leave it out.
            measures["cider_d"] = Cider([pairs[0][1] for pairs in clips if pairs])
        return self._stats(clips, measures)

    def pairs(self, clips: Sequence[Sequence[Pair]]) -> Floats:
        """A row for each clip: the mean stats of its (hypothesis, references) pairs."""
        return self._stats(clips, self._measures)

    def to_scores(self, stats: Floats) -> Floats:
        """Turns the last axis, one clip's stats or a sum of many, into a score per column."""
        with np.errstate(invalid="ignore"):
            means = stats[..., :-1] / stats[..., -1:]
        if not self._pools_bleu:
            return means
        return np.concatenate([bleu.pooled(stats[..., : bleu.WIDTH]), means[..., bleu.WIDTH :]], -1)

    def per_clip(self, stats: Floats) -> dict[str, list[float | None]]:
        """Each clip's score, by column; None for a clip that had no pair to score."""
        return {
            column: [value if has else None for value, has in zip(own, stats[:, -1], strict=True)]
            for column, own in zip(self.columns, self.to_scores(stats).T.tolist(), strict=True)
        }

    def _stats(self, clips: Sequence[Sequence[Pair]], measures: dict[str, Measure]) -> Floats:
        pairs = [pair for pairs in clips for pair in pairs]
        blocks = [np.array([measure(*pair) for pair in pairs]) for measure in measures.values()]
        if self._with_bleu:
            counts = np.array([bleu.count(*pair) for pair in pairs], float).reshape(-1, bleu.WIDTH)
            blocks.insert(0, counts if self._pools_bleu else bleu.smoothed(counts))
        by_pair = np.column_stack([*blocks, np.ones(len(pairs))])

        sizes = np.array([len(pairs) for pairs in clips])
        stats = np.zeros((len(clips), by_pair.shape[1]))
        np.add.at(stats, np.repeat(np.arange(len(clips)), sizes), by_pair)
        return stats / np.maximum(sizes, 1)[:, None]
