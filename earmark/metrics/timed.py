"""The metrics of timed captions: `event_f1`, `segment_f1` and `overlap_f1`.

The first two are sed_eval's (Mesaros, Heittola and Virtanen, 2016), with matching sentences in
place of equal labels. A caption is scored against each reference alone, and the counts averaged.
"""

from collections.abc import Hashable, Iterable, Sequence
from itertools import chain
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray
from scipy.optimize import linear_sum_assignment

from earmark.errors import InputError
from earmark.events import MAX_SPANS
from earmark.metrics.matching import SentenceMatcher, threshold_for
from earmark.metrics.measure import Context, Floats, Measure, TimedSettings, partial_means
from earmark.metrics.sentences import Pair, Sentence

END_TOLERANCE = 0.5  # Of the reference's length, where that is more than the collar.
TIMELINE = "timeline"  # The name of the note on each clip.

Flags = NDArray[np.bool_]


class _Spans(NamedTuple):
    """All the spans of a caption's events, each with its sentence."""

    texts: list[str]
    onsets: Floats
    offsets: Floats

    @classmethod
    def of(cls, caption: Sentence) -> "_Spans":
        texts = [event.caption for event in caption.events for _ in event.spans]
        if len(texts) > MAX_SPANS:
            raise InputError(
                "A clip has %(count)s spans, and at most %(limit)s can be scored. Cut it shorter.",
                count=f"{len(texts):,}",
                limit=f"{MAX_SPANS:,}",
            )
        times = np.array([span for event in caption.events for span in event.spans], float)
        return cls(texts, *times.reshape(-1, 2).T)

    def span(self, index: int) -> list[float]:
        return [self.onsets[index].item(), self.offsets[index].item()]


class TimedMeasure(Measure):
    """An F1 score, whose stats are twice what was found, and the total of both sides."""

    width = 2

    def __init__(self, context: Context) -> None:
        self.settings = TimedSettings(**context.options.settings.get("timed", {}))
        first = next((x for x in context.measures.values() if isinstance(x, TimedMeasure)), None)
        self._writes_notes = first is None
        texts = _sentences(chain(context.hypotheses, *context.references))
        self.matcher: SentenceMatcher = (
            first.matcher
            if first
            else SentenceMatcher(
                self.settings.match, texts, context.options.model, context.progress
            )
        )
        referenced = _sentences(chain(*context.references))
        self.threshold = threshold_for(self.settings.match, [*referenced])
        self.details = [*self.matcher.details, *self._own_details()]
        # Someone who marked no events did not miss them all. A system that gives none did.
        self._untimed = {id(x) for own in context.references for x in own if not x.is_timed}

    def stats(self, pairs: Sequence[Pair], clips: Sequence[Hashable]) -> Floats:
        self.matcher.add(_sentences(own for own, _ in pairs))
        # By the identities of a caption and a reference, which the paper's protocol pairs often.
        counts: dict[tuple[int, int], tuple[float, float]] = {}
        stats = np.zeros((len(pairs), self.width))
        for row, (own, references) in zip(stats, pairs, strict=True):
            timed = [each for each in references if each.is_timed and id(own) not in self._untimed]
            for reference in timed:
                if not (own.events or reference.events):
                    continue  # There is nothing to find and no false alarm, and so no F1.
                if (key := (id(own), id(reference))) not in counts:
                    counts[key] = self._counts(_Spans.of(own), _Spans.of(reference))
                row += np.divide(counts[key], len(timed))
        return stats

    def to_scores(self, sums: Floats, count: Floats) -> Floats:
        return partial_means(sums)

    def notes(self, pairs: Sequence[Pair], clips: Sequence[Hashable]) -> dict[str, list[Any]]:
        """For each clip, what became of every span against the reference that fits it best."""
        if not self._writes_notes:
            return {}
        self.matcher.add(_sentences(own for own, _ in pairs))
        return {TIMELINE: [self._timeline(*pair) for pair in pairs]}

    def _own_details(self) -> list[str]:
        return []

    def _counts(self, own: _Spans, reference: _Spans) -> tuple[float, float]:
        raise NotImplementedError

    def _similarities(self, own: Sequence[str], reference: Sequence[str]) -> Floats:
        if not own or not reference:
            return np.zeros((len(own), len(reference)))
        return self.matcher.similarities(own, reference)

    def _matches(self, own: Sequence[str], reference: Sequence[str]) -> Flags:
        return self._similarities(own, reference) >= self.threshold

    def _overlap_f1(self, own: _Spans, reference: _Spans) -> float:
        weights = _iou(own, reference) * self._similarities(own.texts, reference.texts)
        return 2 * _best_total(weights) / sum(weights.shape)

    def _timeline(self, caption: Sentence, references: Sequence[Sentence]) -> dict[str, Any] | None:
        own, collar = _Spans.of(caption), self.settings.collar
        timed = {place: _Spans.of(each) for place, each in enumerate(references) if each.is_timed}
        if not timed or not (caption.events or any(each.events for each in references)):
            return None
        place = max(timed, key=lambda place: self._overlap_f1(own, timed[place]))
        reference = timed[place]
        is_right = _is_on_time(own, reference, collar)
        # A span that lies a little beside its reference is early or late, and not invented.
        reach = np.maximum(2 * collar, reference.offsets - reference.onsets)
        is_near = _overlap(own, reference) >= -reach
        delays = own.onsets[:, None] - reference.onsets
        weights = is_right * 4 * MAX_SPANS + _iou(own, reference) + is_near / (100 + abs(delays))
        weights *= self._matches(own.texts, reference.texts)
        paired = {
            a: b for a, b in zip(*linear_sum_assignment(-weights), strict=True) if weights[a, b]
        }

        def status(a: int | None, b: int | None) -> str:
            if a is None or b is None:
                return "missed" if a is None else "invented"
            if is_right[a, b]:
                return "right"
            if abs(delays[a, b]) > collar:
                return "early" if delays[a, b] < 0 else "late"
            return "short" if own.offsets[a] < reference.offsets[b] else "long"

        missed = set(range(len(reference.texts))).difference(paired.values())
        both = [*((a, paired.get(a)) for a in range(len(own.texts))), *((None, b) for b in missed)]
        spans: list[dict[str, Any]] = [
            {
                "status": status(a, b),
                "caption": None if a is None else own.texts[a],
                "span": None if a is None else own.span(a),
                "reference_caption": None if b is None else reference.texts[b],
                "reference_span": None if b is None else reference.span(b),
            }
            for a, b in both
        ]
        spans.sort(key=lambda each: each["span"] or each["reference_span"])
        return {"reference": place, "spans": spans}


class EventF1(TimedMeasure):
    """A span is found if a span with a matching sentence starts and ends near it."""

    def _own_details(self) -> list[str]:
        return [f"threshold:{self.threshold:g}", f"collar:{self.settings.collar:g}"]

    def _counts(self, own: _Spans, reference: _Spans) -> tuple[float, float]:
        hits = _is_on_time(own, reference, self.settings.collar)
        return 2 * _best_total(hits & self._matches(own.texts, reference.texts)), sum(hits.shape)


class SegmentF1(TimedMeasure):
    """Cuts time into segments, and pairs the sentences that both sides have in each."""

    def _own_details(self) -> list[str]:
        return [f"threshold:{self.threshold:g}", f"segment:{self.settings.segment:g}"]

    def _counts(self, own: _Spans, reference: _Spans) -> tuple[float, float]:
        # Nothing changes between two edges of spans, so such a run of segments is counted once.
        sides = [self._in_segments(spans) for spans in (own, reference)]
        edges = np.unique([time for side in sides for time in (*side.onsets, *side.offsets)])
        (texts, mine), (other_texts, theirs) = (self._active(side, edges) for side in sides)
        matches = self._matches(texts, other_texts)
        found = np.minimum(
            (mine & _has_partner(theirs, matches.T)).sum(axis=1),
            (theirs & _has_partner(mine, matches)).sum(axis=1),
        )
        for run in np.flatnonzero(found > 1):  # Only there can sentences compete for a partner.
            found[run] = _best_total(matches[mine[run]][:, theirs[run]])
        lengths = np.diff(edges)
        return 2 * found @ lengths, (mine.sum(axis=1) + theirs.sum(axis=1)) @ lengths

    def _in_segments(self, spans: _Spans) -> _Spans:
        """A span counts in every segment that it touches."""
        length = self.settings.segment
        return _Spans(spans.texts, np.floor(spans.onsets / length), np.ceil(spans.offsets / length))

    def _active(self, spans: _Spans, edges: Floats) -> tuple[list[str], Flags]:
        """The distinct sentences, and which of them are heard between each two edges."""
        distinct = {self.matcher.key(text): text for text in spans.texts}
        columns = {key: column for column, key in enumerate(distinct)}
        active = np.zeros((len(edges) - 1, len(distinct)), bool)
        starts, stops = np.searchsorted(edges, [spans.onsets, spans.offsets]).tolist()
        for text, start, stop in zip(spans.texts, starts, stops, strict=True):
            active[start:stop, columns[self.matcher.key(text)]] = True
        return [*distinct.values()], active


class OverlapF1(TimedMeasure):
    """Pairs spans for the highest total of IoU × similarity. The score is the clips' mean F1."""

    def _counts(self, own: _Spans, reference: _Spans) -> tuple[float, float]:
        return self._overlap_f1(own, reference), 1


def _sentences(captions: Iterable[Sentence]) -> set[str]:
    return {event.caption for caption in captions for event in caption.events}


def _best_total(weights: Floats | Flags) -> float:
    """The highest total that pairing rows and columns one to one can give."""
    return float(weights[linear_sum_assignment(weights, maximize=True)].sum())


def _has_partner(active: Flags, matches: Flags) -> Flags:
    return active.astype(np.float32) @ matches.astype(np.float32) > 0  # Floats, for BLAS's speed.


def _is_on_time(own: _Spans, reference: _Spans, collar: float) -> Flags:
    tolerances = np.maximum(collar, END_TOLERANCE * (reference.offsets - reference.onsets))
    starts_agree = abs(own.onsets[:, None] - reference.onsets) <= collar
    return starts_agree & (abs(own.offsets[:, None] - reference.offsets) <= tolerances)


def _overlap(own: _Spans, reference: _Spans) -> Floats:
    """The seconds that each two spans share. Where they share none, minus the gap between them."""
    ends = np.minimum(own.offsets[:, None], reference.offsets)
    return ends - np.maximum(own.onsets[:, None], reference.onsets)


def _iou(own: _Spans, reference: _Spans) -> Floats:
    """Intersection over union. Two equal spans of no length have 1."""
    ends = np.maximum(own.offsets[:, None], reference.offsets)
    union = ends - np.minimum(own.onsets[:, None], reference.onsets)
    shared = _overlap(own, reference).clip(min=0)
    return np.divide(shared, union, out=np.ones_like(union), where=union > 0)
