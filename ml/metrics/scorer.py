"""Scores one caption per clip, as parts that add up over clips.

Because parts add up, a resample of the clips is a matrix product, also for COCO's BLEU, which is
not a mean of its clips' scores.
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

SEMANTIC = -2  # Its place among a clip's parts. The last says whether the clip was scored.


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
        """A row of parts for each clip."""
        return self.pairs(
            [
                [(caption, each) for each in reference_sets(references, self.protocol)]
                for caption, references in zip(captions, self.references, strict=True)
            ]
        )

    def human(self) -> Floats:
        """A row of parts for each clip; all zero where it has a single reference."""
        clips = [human_pairs(references, self.protocol) for references in self.references]
        measures = dict(self._measures)
        if self.protocol == "coco" and "cider_d" in measures and any(clips):
            # The first reference is now the caption, so it has no say in the weights.
            measures["cider_d"] = Cider([pairs[0][1] for pairs in clips if pairs])
        return self._parts(clips, measures)

    def pairs(self, clips: Sequence[Sequence[Pair]]) -> Floats:
        return self._parts(clips, self._measures)

    def finish(self, parts: Floats) -> Floats:
        """Turns the last axis, one clip's parts or a sum of many, into a score for each column."""
        with np.errstate(invalid="ignore"):
            means = parts[..., :-1] / parts[..., -1:]
        if not self._pools_bleu:
            return means
        return np.concatenate([bleu.pooled(parts[..., : bleu.WIDTH]), means[..., bleu.WIDTH :]], -1)

    def per_clip(self, parts: Floats) -> dict[str, list[float | None]]:
        """Each clip's score, by column; None for a clip that had no pair to score."""
        return {
            column: [value if has else None for value, has in zip(own, parts[:, -1], strict=True)]
            for column, own in zip(self.columns, self.finish(parts).T.tolist(), strict=True)
        }

    def _parts(self, clips: Sequence[Sequence[Pair]], measures: dict[str, Measure]) -> Floats:
        pairs = [pair for pairs in clips for pair in pairs]
        blocks = [np.array([measure(*pair) for pair in pairs]) for measure in measures.values()]
        if self._with_bleu:
            counts = np.array([bleu.count(*pair) for pair in pairs], float).reshape(-1, bleu.WIDTH)
            blocks.insert(0, counts if self._pools_bleu else bleu.smoothed(counts))
        by_turn = np.column_stack([*blocks, np.ones(len(pairs))])

        sizes = np.array([len(pairs) for pairs in clips])
        parts = np.zeros((len(clips), by_turn.shape[1]))
        np.add.at(parts, np.repeat(np.arange(len(clips)), sizes), by_turn)
        return parts / np.maximum(sizes, 1)[:, None]
