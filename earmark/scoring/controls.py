"""What a system is compared with, to see whether it listens and whether length explains its score.

The deaf baseline gives every clip one fixed sentence, the shuffle control gives a system's captions
to the wrong clips, and the length controls make its captions and people's equally long. For
timed captions, another control keeps a system's sentences and ignores their times.
"""

import random
from collections import Counter
from collections.abc import Callable, Hashable, Iterable, Iterator, Sequence
from dataclasses import replace
from itertools import islice
from statistics import fmean
from typing import TypeVar

import numpy as np
from scipy.sparse import csr_array

from earmark.events import Event, Span
from earmark.metrics import bleu
from earmark.metrics.measure import Floats
from earmark.metrics.registry import TIMED_METRICS, WORD_METRICS
from earmark.metrics.semantic import Semantic
from earmark.metrics.sentences import (
    FEWEST_REFERENCES,
    ORDERS,
    Protocol,
    References,
    Sentence,
    reference_sets,
)
from earmark.scoring.suite import MetricSuite

MOST_CLIPS = 5000  # A larger training set is sampled, which bounds the time and the memory.
FINALISTS = 80
FINALISTS_OF_ONE_LENGTH = 5
# Each round of `best_by_meaning` scores the sentences on this many clips, and keeps so many.
ROUNDS = ((25, 80), (100, 10), (250, 1))

Member = TypeVar("Member", bound=Hashable)


def shuffled_between_clips(captions: Sequence[Sentence]) -> list[Sentence]:
    """The same captions in one seeded random cycle, so that none stays with its own clip."""
    cycle = np.random.default_rng(0).permutation(len(captions))
    source = np.empty_like(cycle)
    source[cycle] = np.roll(cycle, 1)
    return [captions[index] for index in source]


def with_times_ignored(captions: Sequence[Sentence], suite: MetricSuite) -> Floats:
    """The stats of a system's sentences at times that need no listening. Other metrics have NaN.

    Each metric takes the best of four placements, since a system that used one of them would beat
    the others on some data.
    """
    ends = [_end([own, *others]) for own, others in zip(captions, suite.references, strict=True)]
    placements = [[*map(place, captions, ends)] for place in (_throughout, _on_even_grid)]
    if len(captions) > 1:
        others = shuffled_between_clips(captions)
        placements += [[*map(place, captions, others)] for place in (_at_times_of, _at_shares_of)]
    stats = np.full((len(captions), suite.width), np.nan)
    stats[:, -1] = 1
    for metric in (each for each in suite.metrics if each in TIMED_METRICS):
        part = suite.only([metric])
        best = max(map(part.system, placements), key=lambda own: part.overall(own).get(metric, 0))
        stats[:, suite.place_of(metric)] = best[:, :-1]
    return stats


def _end(captions: Iterable[Sentence]) -> float:
    """The last end of any span, which stands in for the clip's length."""
    return max((span.offset for each in captions for span, _ in _in_order(each)), default=0)


def _in_order(caption: Sentence) -> list[tuple[Span, str]]:
    spans = ((span, event.caption) for event in caption.events for span in event.spans)
    return sorted(spans, key=lambda each: each[0])


def _throughout(caption: Sentence, end: float) -> Sentence:
    return replace(caption, events=tuple(Event(e.caption, (Span(0, end),)) for e in caption.events))


def _on_even_grid(caption: Sentence, end: float) -> Sentence:
    """The spans follow one another in their own order, and are equally long."""
    edges = np.linspace(0, end, len(_in_order(caption)) + 1).tolist()
    return _moved(caption, [*map(Span, edges, edges[1:])])


def _at_times_of(caption: Sentence, other: Sentence) -> Sentence:
    return _moved(caption, [span for span, _ in _in_order(other)])


def _at_shares_of(caption: Sentence, other: Sentence) -> Sentence:
    """With the spans of another clip's caption, stretched to end where its own do."""
    scale = _end([caption]) / (_end([other]) or 1)
    return _moved(caption, [Span(a * scale, b * scale) for (a, b), _ in _in_order(other)])


def _moved(caption: Sentence, spans: Sequence[Span]) -> Sentence:
    """The caption's spans in order, spread evenly over `spans`."""
    own = _in_order(caption) if spans else []
    events = (Event(text, (spans[n * len(spans) // len(own)],)) for n, (_, text) in enumerate(own))
    return replace(caption, events=tuple(events))


def people_at_length_of(captions: Sequence[Sentence], suite: MetricSuite) -> dict[str, float]:
    """People's n-gram scores, with each of their captions cut or padded to the system's length."""
    suite = suite.only(WORD_METRICS)
    stats = suite.human([len(caption.tokens) for caption in captions])
    return suite.overall(stats) if stats[:, -1].any() else {}


def cut_to_peoples_length(captions: Sequence[Sentence], suite: MetricSuite) -> dict[str, float]:
    """A system's n-gram scores, with each caption cut to the mean length of its references."""
    suite = suite.only(WORD_METRICS)
    lengths = (round(fmean(len(each.tokens) for each in clip)) for clip in suite.references)
    cut = [c.resized(min(n, len(c.tokens))) for c, n in zip(captions, lengths, strict=True)]
    return suite.overall(suite.system(cut))


def deaf_captions(
    choose: Callable[[Sequence[References]], Sentence],
    train: Sequence[References],
    references: Sequence[References],
    recordings: Sequence[int],
) -> list[Sentence]:
    """For each clip, the sentence that `choose` picks from `train` or else from the references.

    The recording that a reference was taken from would be scored against that very sentence, so
    its clips get the best sentence of the other recordings.
    """
    if train:
        return [choose(train)] * len(references)
    best = choose(references)
    owned = list(zip(recordings, references, strict=True))
    origin = next(recording for recording, own in owned if best in own)
    substitute = choose([own for recording, own in owned if recording != origin])
    return [substitute if recording == origin else best for recording in recordings]


def best_by_bleu(clips: Sequence[References], protocol: Protocol) -> Sentence:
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


def best_by_meaning(clips: Sequence[References], semantic: Semantic) -> Sentence:
    """The caption with the best mean `semantic` score, since BLEU's would be too easy to beat."""
    clips = sample_to_embed(clips)
    sentences = list(dict.fromkeys(each for references in clips for each in references))
    for clip_count, kept in ROUNDS:
        means = {
            sentence: fmean(semantic(sentence, references) for references in clips[:clip_count])
            for sentence in sentences
        }
        sentences = sorted(sentences, key=means.__getitem__, reverse=True)[:kept]
    return sentences[0]


def sample_to_embed(clips: Sequence[References]) -> list[References]:
    """The few clips that `best_by_meaning` looks at, since all their captions are embedded."""
    shortened = [references[:5] for references in clips]
    return random.Random(0).sample(shortened, min(len(clips), ROUNDS[-1][0]))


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
    """BLEU's counts of any sentence against all reference sets at once."""

    def __init__(self, sets: Sequence[References]) -> None:
        self._members, self.sentences = _incidence(sets)
        self._grams, grams = _incidence(_numbered_grams(each.tokens) for each in self.sentences)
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


def _numbered_grams(tokens: tuple[str, ...]) -> list[tuple[tuple[str, ...], int]]:
    """Each n-gram, numbered by its repeats, so that intersecting two sets clips the counts."""
    counts = Counter(tokens[at : at + n] for n in ORDERS for at in range(len(tokens) - n + 1))
    return [(gram, nth) for gram, times in counts.items() for nth in range(times)]


def _incidence(groups: Iterable[Iterable[Member]]) -> tuple[csr_array, list[Member]]:
    """A matrix of which group holds which item, and the items in the order of its columns."""
    numbers: dict[Member, int] = {}
    columns: list[int] = []
    starts = [0]
    for group in groups:
        columns += [numbers.setdefault(item, len(numbers)) for item in group]
        starts.append(len(columns))
    return csr_array((np.ones(len(columns)), columns, starts)), list(numbers)
