"""BLEU-1 to BLEU-4, from counts that add up over sentences."""

from collections.abc import Hashable, Sequence
from functools import reduce

import numpy as np
from scipy.sparse import csr_array

from earmark.metrics.measure import Context, Floats, Measure
from earmark.metrics.ngrams import NgramIndex, PairBatch, pair_batches
from earmark.metrics.sentences import ORDERS, Pair

# The last axis of an array of counts.
MATCHED, TOTAL, LENGTH, REFERENCE_LENGTH = slice(0, 4), slice(4, 8), slice(4, 5), slice(8, 9)
WIDTH = 9

SMOOTHING = 0.1  # Chen and Cherry's method 1 uses this for a match count of 0.
TINY, SMALL = 1e-15, 1e-9  # The COCO caption tools add these, and their scores show it.


class Bleu(Measure):
    def __init__(self, context: Context) -> None:
        self._is_pooled = context.options.protocol == "coco"
        self.width = WIDTH if self._is_pooled else len(ORDERS)

    def stats(self, pairs: Sequence[Pair], clips: Sequence[Hashable]) -> Floats:
        counts = np.vstack([*map(_counts, pair_batches(pairs))])
        return counts if self._is_pooled else smoothed(counts)

    def to_scores(self, sums: Floats, count: Floats) -> Floats:
        return pooled(sums) if self._is_pooled else sums / count


def _counts(batch: PairBatch) -> Floats:
    """Clipped matches and total n-grams for n = 1 to 4, then the closest reference length."""
    matched, totals = [], []
    for counts in NgramIndex().counts(batch.sentences):
        own = counts[batch.hypotheses]
        most = reduce(csr_array.maximum, (counts[each] for each in batch.references))
        matched.append(own.minimum(most).sum(axis=1))
        totals.append(own.sum(axis=1))
    lengths = np.sort(batch.lengths[batch.references], axis=0)  # The shorter one wins a tie.
    nearest = np.abs(lengths - batch.lengths[batch.hypotheses]).argmin(axis=0)
    return np.column_stack([*matched, *totals, lengths[nearest, np.arange(len(nearest))]])


def smoothed(counts: Floats) -> Floats:
    """Sentence-level BLEU with smoothing, as in the paper. The last axis becomes BLEU-1 to 4."""
    matched = counts[..., MATCHED]
    precisions = np.where(matched > 0, matched, SMOOTHING) / np.maximum(counts[..., TOTAL], 1)
    return np.where(matched[..., :1] > 0, _combine(precisions, counts), 0)


def pooled(counts: Floats) -> Floats:
    """Corpus-level BLEU of summed counts, as in COCO. The last axis becomes BLEU-1 to 4."""
    return _combine((counts[..., MATCHED] + TINY) / (counts[..., TOTAL] + SMALL), counts)


def _combine(precisions: Floats, counts: Floats) -> Floats:
    """The brevity penalty times the geometric mean of the precisions up to each order."""
    shortfall = 1 - (counts[..., REFERENCE_LENGTH] + TINY) / (counts[..., LENGTH] + TINY)
    brevity = np.where(counts[..., LENGTH] > 0, np.exp(np.minimum(shortfall, 0)), 0)
    return brevity * np.exp(np.log(precisions).cumsum(axis=-1) / ORDERS)
