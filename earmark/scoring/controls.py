"""The deaf baseline: the caption with the best BLEU-4 when it is given to every clip."""

import random
from collections import Counter
from collections.abc import Callable, Hashable, Iterable, Iterator, Sequence
from itertools import islice
from typing import TypeVar

import numpy as np
from scipy.sparse import csr_array

from earmark.metrics import bleu
from earmark.metrics.measure import Floats
from earmark.metrics.sentences import (
    FEWEST_REFERENCES,
    ORDERS,
    Protocol,
    References,
    Sentence,
    numbered_grams,
    reference_sets,
)

MOST_CLIPS = 5000  # A larger training set is sampled, which bounds the time and the memory.
FINALISTS = 80
FINALISTS_OF_ONE_LENGTH = 5

Item = TypeVar("Item", bound=Hashable)


def choose_sentence(clips: Sequence[References], protocol: Protocol) -> Sentence:
    """The caption in `clips` with the best BLEU-4 against all of them."""
    if len(clips) > MOST_CLIPS:
        clips = random.Random(0).sample(clips, MOST_CLIPS)
    # Training clips often have a single caption, as AudioCaps' do, and it still counts.
    bleu_counts = _BleuCounts(
        [
            each
            for references in clips
            for each in reference_sets(
                references, protocol if len(references) >= FEWEST_REFERENCES[protocol] else "coco"
            )
        ]
    )
    counts = bleu_counts.mean_counts()
    if protocol == "coco":  # BLEU of the mean counts is COCO's BLEU.
        return bleu_counts.sentences[bleu.pooled(counts)[:, -1].argmax()]
    finalists = islice(_shortlist(counts), FINALISTS)
    best = max(finalists, key=lambda index: bleu.smoothed(bleu_counts.counts(index))[:, -1].mean())
    return bleu_counts.sentences[best]


def from_other_recordings(
    clips: Sequence[References],
    recordings: Sequence[int],
    choose: Callable[[Sequence[References]], Sentence],
) -> list[Sentence]:
    """A caption for each clip, which `choose` picks from the references of these same clips.

    The recording that it was taken from would be scored against that very sentence, so its clips
    get the best sentence of the other recordings.
    """
    best = choose(clips)
    owned = list(zip(recordings, clips, strict=True))
    origin = next(recording for recording, references in owned if best in references)
    substitute = choose([references for recording, references in owned if recording != origin])
    return [substitute if recording == origin else best for recording in recordings]


def _shortlist(mean_counts: Floats) -> Iterator[int]:
    """Sentence indices by BLEU-4 of their mean counts, with only a few of each length.

    That BLEU approximates the mean BLEU, and its error depends mostly on the length.
    """
    counts = mean_counts.copy()
    counts[:, bleu.MATCHED] += bleu.SMOOTHING
    taken: Counter[float] = Counter()
    for index in np.argsort(-bleu.smoothed(counts)[:, -1], kind="stable"):
        length = counts[index, bleu.LENGTH].item()
        taken[length] += 1
        if taken[length] <= FINALISTS_OF_ONE_LENGTH:
            yield index


class _BleuCounts:
    """A vectorised `bleu.count`, for any sentence against all reference sets at once."""

    def __init__(self, sets: Sequence[References]) -> None:
        self._members, self.sentences = _incidence(sets)
        self._grams, grams = _incidence(numbered_grams(each.tokens) for each in self.sentences)
        self._orders = np.eye(len(ORDERS))[[len(gram) - 1 for gram, _ in grams]]
        self._sets_with_gram = (self._members @ self._grams).astype(bool).T.tocsr()
        self._totals = self._grams @ self._orders
        self._lengths = self._totals[:, 0]

    def counts(self, index: int) -> Floats:
        """One sentence's counts, a row for each reference set."""
        grams = self._grams[[index]].indices
        matched = self._sets_with_gram[grams].T @ self._orders[grams]
        totals = np.broadcast_to(self._totals[index], matched.shape)
        return np.column_stack([matched, totals, self._nearest(self._lengths[index])])

    def mean_counts(self) -> Floats:
        """Each sentence's counts, averaged over the reference sets."""
        matched = self._grams @ (self._orders * self._sets_with_gram.mean(axis=1)[:, None])
        lengths, inverse = np.unique(self._lengths, return_inverse=True)
        nearest = np.array([self._nearest(length).mean() for length in lengths])
        return np.column_stack([matched, self._totals, nearest[inverse]])

    def _nearest(self, length: float) -> Floats:
        """In each set, the reference length closest to `length`; of two, the shorter."""
        lengths, scale = self._lengths[self._members.indices], self._lengths.max() + 1
        ranks = np.abs(lengths - length) * scale + lengths
        return np.minimum.reduceat(ranks, self._members.indptr[:-1]) % scale


def _incidence(groups: Iterable[Iterable[Item]]) -> tuple[csr_array, list[Item]]:
    """A matrix of which group holds which item, and the items in the order of its columns."""
    numbers: dict[Item, int] = {}
    columns: list[int] = []
    starts = [0]
    for group in groups:
        columns += [numbers.setdefault(item, len(numbers)) for item in group]
        starts.append(len(columns))
    return csr_array((np.ones(len(columns)), columns, starts)), list(numbers)
