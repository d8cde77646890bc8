"""CIDEr-D: the cosine similarity of TF-IDF weighted n-grams, with a length penalty."""

import math
from collections import Counter
from collections.abc import Iterable, Sequence

from ml.metrics.sentences import ORDERS, Gram, References, Sentence

SIGMA = 6.0  # Of the Gaussian penalty on the difference in length, in tokens.


class Cider:
    def __init__(self, clips: Sequence[Iterable[Sentence]]) -> None:
        """`clips` holds each clip's references, from which the IDF weights are computed."""
        clip_counts: Counter[Gram] = Counter()
        for references in clips:
            clip_counts.update(set().union(*(grams for each in references for grams in each.grams)))
        self._log_clips = math.log(len(clips))
        self._idf = {gram: self._log_clips - math.log(n) for gram, n in clip_counts.items()}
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
        length_difference = len(hypothesis.tokens) - len(reference.tokens)
        return total / len(ORDERS) * math.exp(-(length_difference**2) / (2 * SIGMA**2))

    def _weight(self, gram: Gram) -> float:
        return self._idf.get(gram, self._log_clips)

    def _norm(self, sentence: Sentence) -> list[float]:
        if sentence not in self._norms:
            self._norms[sentence] = [
                math.hypot(*(times * self._weight(gram) for gram, times in grams.items()))
                for grams in sentence.grams
            ]
        return self._norms[sentence]
