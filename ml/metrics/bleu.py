"""BLEU-1 to BLEU-4, from counts that add up over sentences."""

import numpy as np
from numpy.typing import NDArray

from ml.metrics.sentences import ORDERS, References, Sentence

Floats = NDArray[np.float64]

# The last axis of an array of counts.
MATCHED, TOTAL, LENGTH, REFERENCE_LENGTH = slice(0, 4), slice(4, 8), slice(4, 5), slice(8, 9)
WIDTH = 9

SMOOTHING = 0.1  # Chen and Cherry's method 1 uses this for a match count of 0.
TINY, SMALL = 1e-15, 1e-9  # The COCO caption tools add these, and their scores show it.


def count(hypothesis: Sentence, references: References) -> list[int]:
    """Clipped matches and total n-grams for n = 1 to 4, then the closest reference length."""
    matched = [0] * len(ORDERS)
    for gram, _ in set().union(*(hypothesis.occurrences & each.occurrences for each in references)):
        matched[len(gram) - 1] += 1
    lengths = sorted(len(each.tokens) for each in references)  # The shorter one wins a tie.
    nearest = min(lengths, key=lambda length: abs(length - len(hypothesis.tokens)))
    return [*matched, *(grams.total() for grams in hypothesis.grams), nearest]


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
