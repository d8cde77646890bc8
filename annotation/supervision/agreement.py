"""How far the raters of a timed project agree: on when sounds are heard, and on what they are.

Each figure is an F1 from 0 to 1: spans or sentences are paired one to one, the best pairs first,
and twice the total of the pairs' values is divided by the number of spans or sentences.
"""

import random
from collections import defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from itertools import cycle
from typing import Any, NamedTuple

import numpy as np
from django.db.models import Exists, OuterRef, Q
from django.utils.translation import gettext as _
from numpy.typing import NDArray

from annotation.events import Events, count_spans
from annotation.models import Caption
from annotation.supervision.assessments import words_about
from earmark.statistics.significance import jackknife
from earmark.tables import Cell, Estimate, Table
from projects.models import Clip, Project

# These keep the page's time from growing with the project.
LATEST_CAPTIONS = 20_000
MOST_CLIPS = 300
MOST_SPANS = 10_000
SPANS_COMPARED = 500  # Of one caption. The cost of a comparison is the product of two such counts.

FEWEST_CLIPS = 10
GROUPS = 20


class EventOverlap(NamedTuple):
    times: float  # Of spans, by intersection over union, whatever their words.
    words: float  # Of sentences, by shared content words, whatever their times.
    both: float  # Of spans, by the product of the two.


@dataclass(frozen=True)
class Timeline:
    """One caption's events. Those with the same content words are one, with their spans joined."""

    sentences: Sequence[frozenset[str]]
    spans: NDArray[np.float64]  # A start and an end in each row, in seconds.
    owners: NDArray[np.intp]  # The index of each span's sentence.

    @classmethod
    def of(cls, events: Events) -> "Timeline":
        spans: defaultdict[frozenset[str], list[list[float]]] = defaultdict(list)
        for event in events:
            text = event["caption"]
            spans[words_about(text) or frozenset([text])] += event["spans"]
        rows = [(*span, index) for index, own in enumerate(spans.values()) for span in _joined(own)]
        table = np.array(rows, float).reshape(-1, 3)
        return cls(list(spans), table[:, :2], table[:, 2].astype(np.intp))


def compare_timelines(a: Timeline, b: Timeline) -> EventOverlap:
    if not (a.sentences and b.sentences):
        return EventOverlap(0, 0, 0)
    (a_start, a_end), (b_start, b_end) = a.spans.T[:, :, None], b.spans.T
    shared = np.minimum(a_end, b_end) - np.maximum(a_start, b_start)
    overlap = shared.clip(0) / (np.maximum(a_end, b_end) - np.minimum(a_start, b_start))
    cosine = np.array(
        [[len(x & y) / (len(x) * len(y)) ** 0.5 for y in b.sentences] for x in a.sentences]
    )
    return EventOverlap(_f1(overlap), _f1(cosine), _f1(overlap * cosine[a.owners][:, b.owners]))


def agreement_on_times(events: Events, others: Iterable[Events]) -> float | None:
    """The mean agreement of one caption's times with others of its clip. None without others."""
    if not _is_comparable(events):
        return None
    own, comparable = Timeline.of(events), filter(_is_comparable, filter(None, others))
    values = [compare_timelines(own, Timeline.of(other)).times for other in comparable]
    return float(np.mean(values)) if values else None


def _is_comparable(events: Events) -> bool:
    return count_spans(events) <= SPANS_COMPARED


def _joined(spans: Iterable[list[float]]) -> list[list[float]]:
    joined: list[list[float]] = []
    for start, end in sorted(spans):
        if joined and start <= joined[-1][1]:
            joined[-1][1] = max(end, joined[-1][1])
        else:
            joined.append([start, end])
    return joined


def _f1(values: NDArray[np.float64]) -> float:
    """Pairs rows with columns, the highest value first."""
    rows, columns = np.nonzero(values)
    order = np.argsort(-values[rows, columns], kind="stable")
    total, taken_rows, taken_columns = 0.0, set(), set()
    for row, column in zip(rows[order].tolist(), columns[order].tolist(), strict=True):
        if row not in taken_rows and column not in taken_columns:
            total += values[row, column]
            taken_rows.add(row)
            taken_columns.add(column)
    return float(2 * total / sum(values.shape))


class RatedClip(NamedTuple):
    duration: float
    pairs: Sequence[tuple[Timeline, Timeline]]  # Each by two raters who worked independently.


@dataclass(frozen=True)
class OverlapEstimate:
    same_clip: Estimate
    # Both are None with too few clips.
    other_clip: Estimate | None = None
    difference: Estimate | None = None

    @property
    def beats_chance(self) -> bool:
        if self.difference is None:
            return False
        return (self.difference.interval or [self.difference.value])[0] > 1e-9


@dataclass(frozen=True)
class Agreement:
    clips: int
    times: OverlapEstimate
    words: OverlapEstimate
    both: OverlapEstimate


def measure_agreement(clips: Sequence[RatedClip]) -> Agreement:
    """Each clip counts once. Give neighbouring clips of a recording next to one another.

    Raters who mark whole clips, or who always write the same, agree without listening. So each
    figure is set against that of timelines from different clips. The jackknife leaves out runs of
    clips, since those of one recording are alike.
    """
    same = np.array([_mean(clip.pairs) for clip in clips])
    if len(clips) < FEWEST_CLIPS:
        return Agreement(
            len(clips), *(OverlapEstimate(Estimate(mean, digits=2)) for mean in same.mean(0))
        )
    other = _chance(clips)
    runs = np.array_split(np.arange(len(clips)), min(GROUPS, len(clips)))

    def estimate(values: NDArray[np.float64], least: float = 0) -> Estimate:
        totals = np.array([(values[run].sum(), len(run)) for run in runs])
        mean = jackknife(totals, lambda sums: sums[0] / sums[1])
        interval = mean.interval and np.clip(mean.interval, least, 1).tolist()
        return Estimate(mean.value, interval, digits=2)

    figures = zip(same.T, other.T, strict=True)
    return Agreement(
        len(clips),
        *(OverlapEstimate(estimate(x), estimate(y), estimate(x - y, -1)) for x, y in figures),
    )


def _mean(pairs: Iterable[tuple[Timeline, Timeline]]) -> NDArray[np.float64]:
    return np.mean([compare_timelines(*pair) for pair in pairs], axis=0)


def _chance(clips: Sequence[RatedClip]) -> NDArray[np.float64]:
    """Each clip's figures, with each second timeline taken from a clip of about its length.

    A habit may be in seconds or in shares of the clip. So that timeline is tried as it is and
    stretched to this clip, and the way with the higher mean counts.
    """
    order = random.Random(0).sample(range(len(clips)), len(clips))
    order.sort(key=lambda index: round(clips[index].duration))
    partners = dict(zip(order, order[1:] + order[-2:-1], strict=True))
    plain, stretched = np.zeros((2, len(clips), len(EventOverlap._fields)))
    for index, clip in enumerate(clips):
        partner = clips[partners[index]]
        pairs = [(a, b) for (a, _b), (_a, b) in zip(clip.pairs, cycle(partner.pairs))]
        plain[index] = stretched[index] = _mean(pairs)
        if (factor := clip.duration / partner.duration) != 1:
            stretched[index] = _mean((a, replace(b, spans=b.spans * factor)) for a, b in pairs)
    return np.where(plain.mean(0) > stretched.mean(0), plain, stretched)


def agreement_of(project: Project) -> Agreement | None:
    """Over the latest clips that two people have timed. None if there are none."""
    clips = [clip for rows in _latest_clips(project) if (clip := _rated(rows)).pairs]
    return measure_agreement(clips) if clips else None


def _latest_clips(project: Project) -> list[list[Any]]:
    """Each clip's captions. A rater who marks nothing has a timeline; a plain file gives none."""
    origins = [Caption.Origin.RATER, Caption.Origin.IMPORTED]
    people = Caption.objects.filter(
        Q(member__isnull=False) | ~Q(events=[]),
        origin__in=origins + [Caption.Origin.GENERATED] * project.is_generated,
        state__in=Caption.COUNTED,
        language=project.language,
    )
    latest = project.captions.order_by("-id").values("id")[:LATEST_CAPTIONS]
    has_earlier = Exists(people.filter(clip=OuterRef("clip"), id__lt=OuterRef("id")))
    later = people.filter(has_earlier, id__in=latest, clip__state=Clip.State.ACTIVE).order_by("-id")
    ids = later.values_list("clip", flat=True)[: MOST_CLIPS * max(1, project.raters_per_clip - 1)]
    rows = people.filter(clip__in=list(dict.fromkeys(ids))[:MOST_CLIPS]).values_list(
        "clip_id", "events", "drafted_by", "clip__duration", "clip__source", named=True
    )
    by_clip: defaultdict[int, list[Any]] = defaultdict(list)
    spans = 0
    for row in rows.order_by("-clip", "id").iterator():
        if spans > MOST_SPANS and row.clip_id not in by_clip and len(by_clip) >= FEWEST_CLIPS:
            break
        if _is_comparable(row.events):
            by_clip[row.clip_id].append(row)
        spans += count_spans(row.events)
    return sorted(by_clip.values(), key=lambda own: (own[0].clip__source, own[0].clip_id))


def _rated(rows: Sequence[Any]) -> RatedClip:
    """Pairs each caption with the next, unless both began as a draft or neither has events."""
    ends = (end for row in rows for event in row.events for _start, end in event["spans"])
    duration = rows[0].clip__duration or max(ends, default=1)
    timelines = [Timeline.of(row.events) for row in rows]
    ring = [(n, (n + 1) % len(rows)) for n in range(len(rows) - (len(rows) < 3))]
    pairs = [
        (timelines[a], timelines[b])
        for a, b in ring
        if (rows[a].events or rows[b].events) and not (rows[a].drafted_by and rows[b].drafted_by)
    ]
    return RatedClip(duration, pairs)


def agreement_verdict(agreement: Agreement) -> str:
    if agreement.times.difference is None:
        return _("To tell agreement from chance, %(fewest)s clips need two raters' events.") % {
            "fewest": FEWEST_CLIPS
        }
    return {
        (True, True): _("Raters agree beyond chance on when sounds are heard, and on their words."),
        (True, False): _("Raters agree beyond chance on times, but not clearly on words."),
        (False, True): _("Raters agree beyond chance on words, but not clearly on times."),
        (False, False): _("Raters do not clearly agree more on one clip than across clips."),
    }[agreement.times.beats_chance, agreement.words.beats_chance]


def agreement_table(agreement: Agreement) -> Table:
    figures = {
        _("On times"): agreement.times,
        _("On words"): agreement.words,
        _("On both at once"): agreement.both,
    }
    rows: list[list[Cell]] = [
        [name, figure.same_clip, figure.other_clip, figure.difference]
        for name, figure in figures.items()
    ]
    note = _(
        "From 0 to 1, with 95%% intervals. Times are the overlap of two raters' spans, and words "
        "those that their events share. Clips compared: %(clips)s."
    ) % {"clips": agreement.clips}
    header = [_("Figure"), _("Same clip"), _("Different clips"), _("Difference")]
    return Table("agreement", _("Agreement between raters"), header, rows, note)
