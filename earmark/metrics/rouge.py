"""ROUGE-L: an F-score of the longest common subsequence, as in the COCO caption tools."""

from collections.abc import Hashable, Sequence
from functools import lru_cache

import numpy as np

from earmark.metrics.measure import Floats, Measure
from earmark.metrics.sentences import Pair, References, Sentence

BETA = 1.2  # Recall counts a little more than precision.


class Rouge(Measure):
    def stats(self, pairs: Sequence[Pair], clips: Sequence[Hashable]) -> Floats:
        return np.array([rouge_l(*pair) for pair in pairs])[:, None]


def rouge_l(hypothesis: Sentence, references: References) -> float:
    """The F-score of the best precision and the best recall, each over all references."""
    common = [_cached_common_length(hypothesis.tokens, each.tokens) for each in references]
    if not any(common):
        return 0.0
    precision = max(common) / len(hypothesis.tokens)
    recall = max(n / len(each.tokens) for n, each in zip(common, references, strict=True) if n)
    return (1 + BETA**2) * precision * recall / (recall + BETA**2 * precision)


def common_length(first: Sequence[str], second: Sequence[str]) -> int:
    """The length of the longest common subsequence.

    Bit-parallel: a row of the usual table is one integer, with a zero bit at each increase.
    """
    positions: dict[str, int] = {}
    for index, token in enumerate(first):
        positions[token] = positions.get(token, 0) | 1 << index
    row = full = (1 << len(first)) - 1
    for token in second:
        hits = row & positions.get(token, 0)
        row = ((row + hits) | (row - hits)) & full
    return len(first) - row.bit_count()


# Leaving out each reference in turn compares the same two sentences several times.
_cached_common_length = lru_cache(maxsize=10_000)(common_length)
