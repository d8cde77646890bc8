"""Per-clip results: each clip's references beside the systems' captions and scores."""

from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from itertools import product, repeat
from statistics import fmean
from typing import Any

from django.db.models import TextChoices
from django.http import FileResponse
from django.utils.translation import gettext_lazy as _

from annotation.events import Events
from annotation.privacy import private_names
from captioning.models import SystemCaption
from earmark.metrics.registry import TIMED_METRICS
from earmark.metrics.support import OMITTED, UNSUPPORTED, TextRun, marked
from earmark.scoring.results import HUMAN, ScoreRow, ScoringResult, system_key
from earmark.scoring.tables import note_cell
from evaluation.models import Leaderboard
from projects.downloads import csv_download
from projects.models import Clip

_NOTE = ("system__name", "name", "per_clip")
# The timeline's states for those of the metrics. A short span ends early, and a long one late.
_STATES = {"right": "matched", "short": "early", "long": "late"}
STATE_NAMES = {
    "matched": _("right"),
    "early": _("early"),
    "late": _("late"),
    "invented": _("invented"),
    "missed": _("missed"),
}


class Order(TextChoices):
    NAME = "name", _("Name")
    WORST = "worst", _("Lowest score first")
    BEST = "best", _("Highest score first")
    DISAGREEMENT = "disagreement", _("Most disagreement first")


@dataclass(frozen=True)
class SystemOutput:
    system: str
    caption: str
    score: float | None
    reason: str = ""  # A judge's, for its score.
    unsupported: Sequence[str] = ()
    omitted: Sequence[str] = ()
    timeline: Mapping[str, Any] | None = None  # A timed metric's note on every span.

    @property
    def events(self) -> Events:
        """Its events with a state for each span, and after them the references' that it missed."""
        spans = self.timeline["spans"] if self.timeline else []
        found: dict[tuple[bool, str], dict[str, Any]] = {}
        for each in sorted(spans, key=lambda each: each["span"] is None):
            text = each["caption"] or each["reference_caption"]
            empty = {"caption": text, "spans": [], "states": []}
            event = found.setdefault((each["span"] is None, text), empty)
            event["spans"].append(each["span"] or each["reference_span"])
            event["states"].append(_STATES.get(each["status"], each["status"]))
        return list(found.values())

    @property
    def by_state(self) -> list[tuple[object, Events]]:
        """Its `events` by the name of their state, for a page without timelines."""
        return [
            (name, events)
            for state, name in STATE_NAMES.items()
            if (events := [*_in_state(self.events, state)])
        ]

    @property
    def pieces(self) -> list[TextRun]:
        return marked(self.caption, self.unsupported)


@dataclass(frozen=True)
class ScoredClip:
    clip: Clip
    references: list[str]
    human_score: float | None
    systems: list[SystemOutput]
    timelines: list[Sequence[Mapping[str, Any]]]  # The references' events, under a timed metric.

    @property
    def groups(self) -> list[dict[str, Any]]:
        """What its timeline shows: each reference, and then each system with its score."""
        title = _("Reference %(number)s")
        references = [(title % {"number": n}, own) for n, own in enumerate(self.timelines, 1)]
        systems = [(f"{each.system} · {each.score or 0:.3f}", each.events) for each in self.systems]
        return [{"name": name, "events": events} for name, events in [*references, *systems]]


def _in_state(events: Events, state: str) -> Iterator[dict[str, Any]]:
    for event in events:
        pairs = zip(event["spans"], event["states"], strict=True)
        if spans := [span for span, own in pairs if own == state]:
            yield {"caption": event["caption"], "spans": spans}


class ScoredClips:
    """One metric's values on a leaderboard's clips, which are indexed as in `result.clips`."""

    def __init__(self, leaderboard: Leaderboard, result: ScoringResult, column: str) -> None:
        self._leaderboard = leaderboard
        self._names = result.clips
        self._scores = dict(leaderboard.scores.filter(metric=column).values_list("row", "per_clip"))
        self.systems = [row.name for row in result.systems if row.key in self._scores]
        # The notes to show, and the field of `SystemOutput` that each one fills.
        fields = {f"{column}_reason": "reason", UNSUPPORTED: "unsupported", OMITTED: "omitted"}
        self.is_timed = column in TIMED_METRICS
        if self.is_timed:
            fields = {"timeline": "timeline"}
        notes = leaderboard.notes.filter(name__in=fields)
        self._notes: dict[str, dict[str, list[Any]]] = defaultdict(dict)
        for system, name, per_clip in notes.values_list(*_NOTE):
            self._notes[system][fields[name]] = per_clip

    def sorted_indices(self, order: str, system: str = "") -> list[int]:
        """The clips' indices, sorted by one system's score or else by the mean of all.

        Disagreement is the range of the systems' scores or, for one, its distance from the human's.
        """
        keys = [system_key(name) for name in ([system] if system else self.systems)]
        if HUMAN in self._scores and (not keys or (order == Order.DISAGREEMENT and len(keys) == 1)):
            keys.append(HUMAN)

        by_clip = list(zip(*(self._scores[key] for key in keys), strict=True))

        def rank(index: int) -> float:
            scores = by_clip[index] if by_clip else [0]
            if None in scores:
                scores = [each for each in scores if each is not None] or [0]
            if order == Order.DISAGREEMENT:
                return min(scores) - max(scores)
            return -fmean(scores) if order == Order.BEST else fmean(scores)

        return sorted(range(len(self._names)), key=None if order == Order.NAME else rank)

    def load(self, indices: Sequence[int]) -> list[ScoredClip]:
        leaderboard = self._leaderboard
        names = [self._names[index] for index in indices]
        frozen = leaderboard.snapshot.clips.filter(clip__name__in=names).select_related("clip")
        entries = {entry.clip.name: entry for entry in frozen}
        captions = SystemCaption.objects.filter(
            system__in=leaderboard.systems, clip__in=[each.clip for each in entries.values()]
        )
        generated: dict[str, dict[str, str]] = defaultdict(dict)
        for clip, system, text in captions.values_list("clip__name", "system__name", "text"):
            generated[clip][system] = text
        return [
            ScoredClip(
                entries[name].clip,
                [each.text for each in references],
                self._scores[HUMAN][index] if HUMAN in self._scores else None,
                [
                    SystemOutput(
                        each,
                        generated[name].get(each, ""),
                        self._scores[system_key(each)][index],
                        **{field: notes[index] for field, notes in self._notes[each].items()},
                    )
                    for each in self.systems
                ],
                [each.events for each in references if each.events and self.is_timed],
            )
            for index, name in zip(indices, names, strict=True)
            for references in [leaderboard.references_among(entries[name].records)]
        ]


def per_clip_download(leaderboard: Leaderboard, result: ScoringResult) -> FileResponse:
    """Every row's scores on every clip. The notes quote captions, so a private clip has none."""
    private = private_names(leaderboard.snapshot.project)
    values: dict[str, list[list[object]]] = defaultdict(list)
    for key, per_clip in leaderboard.scores.values_list("row", "per_clip"):
        values[key].append(per_clip)
    notes = {
        (system_key(system), name): per_clip
        for system, name, per_clip in leaderboard.notes.values_list(*_NOTE)
    }
    names = list(dict.fromkeys(name for _key, name in notes))
    for row, name in product(result.rows, names):
        own = zip(result.clips, notes.get((row.key, name), repeat("")), strict=False)
        values[row.key].append(["" if clip in private else note_cell(note) for clip, note in own])

    def kind_and_name(row: ScoreRow) -> tuple[str, str]:
        if row.kind == "human":
            return row.name or row.kind, ""
        return row.kind, "" if row.kind == "deaf" and private else row.name

    return csv_download(
        f"scores-{leaderboard.pk}-per-clip.csv",
        ["file_name", "kind", "system", *result.columns, *names],
        (
            [clip, *kind_and_name(row), *scores]
            for row in result.rows
            for clip, *scores in zip(result.clips, *values[row.key], strict=True)
        ),
    )
