"""ROUGE-L: an F-score of the longest common subsequence, as in the COCO caption tools."""

from collections.abc import Sequence

from ml.metrics.sentences import References, Sentence

BETA = 1.2  # Recall counts a little more than precision.


def rouge_l(hypothesis: Sentence, references: References) -> float:
    """The F-score of the best precision and the best recall, each over all references."""
    common = [common_length(hypothesis.tokens, each.tokens) for each in references]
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
