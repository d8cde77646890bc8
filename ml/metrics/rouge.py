"""ROUGE-L: the longest common subsequence, weighed as the COCO caption tools weigh it."""

from collections.abc import Sequence

from ml.metrics.sentences import References, Sentence

BETA = 1.2  # Recall counts a little more than precision.


def rouge_l(hypothesis: Sentence, references: References) -> float:
    """The best precision and the best recall may come from different references."""
    common = [common_length(hypothesis.tokens, each.tokens) for each in references]
    if not any(common):
        return 0.0
    precision = max(common) / len(hypothesis.tokens)
    recall = max(n / len(each.tokens) for n, each in zip(common, references, strict=True) if n)
    return (1 + BETA**2) * precision * recall / (recall + BETA**2 * precision)


def common_length(first: Sequence[str], second: Sequence[str]) -> int:
    """The usual table, with a whole row in one integer: a zero bit marks each step up."""
    places: dict[str, int] = {}
    for index, token in enumerate(first):
        places[token] = places.get(token, 0) | 1 << index
    row = full = (1 << len(first)) - 1
    for token in second:
        hits = row & places.get(token, 0)
        row = ((row + hits) | (row - hits)) & full
    return len(first) - row.bit_count()
