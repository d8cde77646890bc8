"""The deaf baseline: the training caption with the best BLEU-4 when it is given to every clip."""

import random
from array import array
from collections import defaultdict
from collections.abc import Sequence

import numpy as np
from nltk.translate.bleu_score import closest_ref_length

from ml.metrics import bleu
from ml.metrics.bleu import Floats
from ml.metrics.names import Protocol
from ml.metrics.protocols import FEWEST_REFERENCES, reference_sets
from ml.metrics.sentences import Occurrence, References, Sentence

MOST_CLIPS = 5000  # A larger training set is sampled; its most typical sentence does not change.
FINALISTS = 200


def choose_sentence(train: Sequence[References], protocol: Protocol) -> Sentence | None:
    """None if there are no training captions."""
    clips = [references for references in train if references]
    if len(clips) > MOST_CLIPS:
        clips = random.Random(0).sample(clips, MOST_CLIPS)
    if not clips:
        return None
    # Training clips often have a single caption, as AudioCaps' do, and it still counts.
    index = _Index(
        [
            each
            for references in clips
            for each in reference_sets(
                references, protocol if len(references) >= FEWEST_REFERENCES[protocol] else "coco"
            )
        ]
    )
    distinct = list({each.tokens: each for references in clips for each in references}.values())
    promise = bleu.pooled(np.array([index.mean_counts(each) for each in distinct]))[:, -1]
    # BLEU of the mean counts is COCO's BLEU, and a guide to the mean of the paper's.
    finalists = [distinct[place] for place in np.argsort(-promise, kind="stable")[:FINALISTS]]
    if protocol == "coco":
        return finalists[0]
    return max(finalists, key=lambda each: bleu.smoothed(index.counts(each))[:, -1].mean())


class _Index:
    """Finds the reference sets that hold an n-gram, to count against all of them at once."""

    def __init__(self, sets: Sequence[References]) -> None:
        self._size = len(sets)
        # NumPy indexes with an array as it is, but would convert a list on every use.
        self._holders: dict[Occurrence, array[int]] = defaultdict(lambda: array("q"))
        for number, references in enumerate(sets):
            for occurrence in set().union(*(each.occurrences for each in references)):
                self._holders[occurrence].append(number)
        self._tokens = [[each.tokens for each in references] for references in sets]
        self._nearest: dict[int, Floats] = {}

    def counts(self, sentence: Sentence) -> Floats:
        """As `bleu.count` gives them, a row for each reference set."""
        counts = np.zeros((self._size, bleu.WIDTH))
        for gram, nth in sentence.occurrences:
            counts[self._holders[gram, nth], len(gram) - 1] += 1
        counts[:, bleu.OFFERED] = [grams.total() for grams in sentence.grams]
        counts[:, -1] = self._nearest_lengths(len(sentence.tokens))
        return counts

    def mean_counts(self, sentence: Sentence) -> list[float]:
        matched = [0.0] * len(sentence.grams)
        for gram, nth in sentence.occurrences:
            matched[len(gram) - 1] += len(self._holders[gram, nth]) / self._size
        nearest = float(self._nearest_lengths(len(sentence.tokens)).mean())
        return [*matched, *(grams.total() for grams in sentence.grams), nearest]

    def _nearest_lengths(self, length: int) -> Floats:
        if length not in self._nearest:
            nearest = [closest_ref_length(tokens, length) for tokens in self._tokens]
            self._nearest[length] = np.array(nearest, float)
        return self._nearest[length]
