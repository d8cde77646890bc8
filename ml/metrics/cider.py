"""CIDEr-D: shared n-grams, each weighed by how few clips' references have it."""

import math
from collections import Counter
from collections.abc import Iterable, Sequence

from ml.metrics.sentences import ORDERS, Gram, References, Sentence

SIGMA = 6.0  # The width, in tokens, of the penalty for another length than the reference's.


class Cider:
    def __init__(self, clips: Sequence[Iterable[Sentence]]) -> None:
        """`clips` holds each clip's references, from which the weights are taken."""
        clips_with: Counter[Gram] = Counter()
        for references in clips:
            clips_with.update(set().union(*(grams for each in references for grams in each.grams)))
        self._unseen = math.log(len(clips))
        self._weights = {gram: self._unseen - math.log(n) for gram, n in clips_with.items()}
        self._norms: dict[Sentence, list[float]] = {}

    def __call__(self, hypothesis: Sentence, references: References) -> float:
        return 10 * sum(self._similarity(hypothesis, each) for each in references) / len(references)

    def _similarity(self, hypothesis: Sentence, reference: Sentence) -> float:
        total = 0.0
        for own, theirs, our_norm, their_norm in zip(
            hypothesis.grams,
            reference.grams,
            self._norm(hypothesis),
            self._norm(reference),
            strict=True,
        ):
            shared = math.fsum(  # Exact, so the order of a set cannot move the last digit.
                min(own[gram], theirs[gram]) * theirs[gram] * self._weight(gram) ** 2
                for gram in own.keys() & theirs.keys()
            )
            if shared:
                total += shared / (our_norm * their_norm)
        gap = len(hypothesis.tokens) - len(reference.tokens)
        return total / len(ORDERS) * math.exp(-(gap**2) / (2 * SIGMA**2))

    def _weight(self, gram: Gram) -> float:
        return self._weights.get(gram, self._unseen)

    def _norm(self, sentence: Sentence) -> list[float]:
        if sentence not in self._norms:
            self._norms[sentence] = [
                math.hypot(*(times * self._weight(gram) for gram, times in grams.items()))
                for grams in sentence.grams
            ]
        return self._norms[sentence]
