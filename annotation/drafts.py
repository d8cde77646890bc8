"""Which draft a rater gets, how much of it they change, and what drafts did to the captions.

A draft is a machine's sentence for a rater to correct. `captioning.drafts` makes and stores them.
"""

import random
from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from typing import Any, NamedTuple

import numpy as np
from django.db.models import Count, Q
from django.utils.translation import gettext as _

from annotation.events import is_in_clip, with_sentences
from annotation.models import Annotation, Assignment, Caption, Draft
from annotation.rating.checks import pick_decoy
from annotation.supervision.assessments import content_words, cosine
from earmark.charts import PALETTE, Interval, intervals
from earmark.metrics.rouge import common_length
from earmark.statistics.results.figures import Wording
from earmark.statistics.significance import jackknife
from earmark.tables import Cell, Estimate, Table
from earmark.text.tokens import words
from projects.models import Member, Project

Condition = Assignment.Condition

RULES = ("show_drafts", "blind_share", "use_decoys", "ask_questions")

DECOY_SHARE = 1 / 20
DECOYS_FROM = 200  # The rater's latest drafts.
DECOYS_TRIED = 20

LATEST = 5000  # Assignments, so that the page takes no longer as the project grows.
FEWEST_CLIPS = 10  # In each condition.
GROUPS = 50
VOCABULARY_SAMPLE = 1000  # Words.
_CONDITIONS = (Condition.DRAFTED, Condition.BLIND)


def set_condition(assignment: Assignment, member: Member) -> dict[str, Any]:
    """Sets the assignment's draft fields without saving them, and returns those that it set.

    An assignment keeps its first condition, so that a rater who has seen a draft is never blind.
    One that is only held ahead gets none yet, since the drafts may change before its turn.
    """
    rules, is_open = member.project.rules, assignment.state == Assignment.State.OPEN
    if not (rules.show_drafts and is_open) or assignment.condition or assignment.slot is None:
        return {}
    try:
        draft = Draft.objects.get(clip=assignment.clip_id)
    except Draft.DoesNotExist:
        return {}
    condition = Condition.DRAFTED
    if draft.is_blind(assignment.slot, rules.blind_share):
        condition = Condition.BLIND
    elif rules.use_decoys and random.random() < DECOY_SHARE and (decoy := _decoy(member, draft)):
        condition, draft = Condition.DECOY, decoy
    fields = {
        "condition": condition,
        "draft": draft.text,
        "draft_events": draft.events,
        "drafted_by": draft.drafted_by,
    }
    for name, value in fields.items():
        setattr(assignment, name, value)
    return fields


def _decoy(member: Member, draft: Draft) -> Draft | None:
    """An unsaved draft that is about other sounds than `draft`.

    It is one that the rater has had before. Any other might be of a clip that they do blind.
    """
    shown = member.assignments.audible().filter(condition=Condition.DRAFTED).order_by("-id")
    earlier = list(shown.values_list("draft", "draft_events", "drafted_by")[:DECOYS_FROM])
    tried = {
        with_sentences(text, events): Draft(text=text, events=events, drafted_by=drafted_by)
        for text, events, drafted_by in random.sample(earlier, min(DECOYS_TRIED, len(earlier)))
        # Spans past the clip's end would give it away.
        if all(is_in_clip(a, b, draft.clip.duration) for each in events for a, b in each["spans"])
    }
    return tried.get(pick_decoy(tried, [with_sentences(draft.text, draft.events)]) or "")


class Edits(NamedTuple):
    """The fields of `Annotation` with these names. All are None without a draft."""

    kept_words: int | None = None  # The longest common subsequence.
    edited_share: float | None = None  # The words not kept, of the longer of the two sentences.
    draft_similarity: float | None = None


def measure_edits(draft: str, spaced_words: str) -> Edits:
    """Ignores letter case and punctuation."""
    before, after = words(draft), spaced_words.split()
    if not before:
        return Edits()
    kept = common_length(before, after)
    return Edits(
        kept_words=kept,
        edited_share=1 - kept / max(len(before), len(after)),
        draft_similarity=cosine(content_words(after), content_words(before)),
    )


def edits_of(assignment: Assignment, caption: Caption) -> Edits:
    """Compares the parts that the draft has: its text, its events' sentences, or both."""
    if not assignment.draft_events:
        return measure_edits(assignment.draft, caption.words)
    written = with_sentences(caption.text if assignment.draft else "", caption.events)
    drafted = with_sentences(assignment.draft, assignment.draft_events)
    return measure_edits(drafted, " ".join(words(written)))


class Observation(NamedTuple):
    clip: int
    condition: str
    words: str
    seconds: float
    edited_share: float
    similarity: float


@dataclass(frozen=True)
class DraftContrast:
    """One figure in both conditions. Each is None where there are too few clips."""

    drafted: Estimate | None
    blind: Estimate | None
    difference: Estimate | None

    @property
    def sign(self) -> int:
        """1 if it is higher with drafts, -1 if lower, and 0 if chance could explain it."""
        if self.difference is None:
            return 0
        low, high = self.difference.interval or [self.difference.value] * 2
        return (low > 0) - (high < 0)


@dataclass(frozen=True)
class Effects:
    drafted: int  # Annotations.
    blind: int
    seconds: DraftContrast
    unchanged_share: DraftContrast
    edited_share: DraftContrast
    similarity: DraftContrast
    vocabulary: DraftContrast  # Different words among `vocabulary_sample` words.
    vocabulary_sample: int


class Decoys(NamedTuple):
    shown: int = 0
    unchanged: int = 0


def effects_of_drafts(project: Project) -> Effects | None:
    """None if no clip with a draft has been rated. Decoys are left out, and reviews ignored."""
    # With a condition on their state too, SQLite would read all assignments of the project.
    assignments = Assignment.objects.filter(
        condition__in=_CONDITIONS, member__in=project.members.all()
    )
    rows = Annotation.objects.filter(assignment__in=assignments.order_by("-id")[:LATEST])
    columns = rows.values_list(
        "assignment__clip", "assignment__condition", "caption__words", "seconds", "edited_share",
        "draft_similarity",
    )  # fmt: skip
    observations = [Observation._make(row) for row in columns]
    return compare_conditions(observations) if observations else None


def decoys_by_rater(project: Project) -> dict[int, Decoys]:
    """By member, how many of another clip's drafts they got, and how many they left unchanged."""
    annotations = Annotation.objects.filter(
        assignment__condition=Condition.DECOY, assignment__member__in=project.members.all()
    )
    counts = annotations.values_list("assignment__member").annotate(
        shown=Count("*"), unchanged=Count("pk", Q(edited_share=0))
    )
    return {member: Decoys(shown, unchanged) for member, shown, unchanged in counts}


def compare_conditions(observations: Sequence[Observation]) -> Effects:
    """A clip's captions share a draft and a sound, so the jackknife leaves out whole clips."""
    sample = _Sample(observations)
    words = [sum(len(o.words.split()) for o in rows) for rows in sample.usable_conditions]
    size = min(VOCABULARY_SAMPLE, min(words, default=0) // 2)
    return Effects(
        drafted=len(sample.by_condition[0]),
        blind=len(sample.by_condition[1]),
        seconds=sample.contrast_means(lambda o: o.seconds),
        unchanged_share=sample.contrast_means(lambda o: o.edited_share == 0, most=1),
        edited_share=sample.contrast_means(lambda o: o.edited_share, most=1),
        similarity=sample.contrast_means(lambda o: o.similarity, most=1),
        vocabulary=sample.contrast(
            lambda o: Counter(o.words.split()).items(),
            lambda counts: expected_vocabulary(counts, size),
        ),
        vocabulary_sample=size,
    )


def expected_vocabulary(counts: np.ndarray, size: int) -> float:
    """The mean number of different words among `size` that are drawn without replacement.

    This is rarefaction. Plain counts would favour the condition with more captions.
    """
    total = counts.sum()
    left = total - np.arange(counts.max())
    # The chance that the draw misses a word, by how often the word occurs.
    missed = np.cumprod([1, *np.maximum(0, 1 - size / left)])
    return float((1 - missed[counts.astype(int)]).sum())


class _Sample:
    def __init__(self, observations: Sequence[Observation]) -> None:
        self.by_condition = [[o for o in observations if o.condition == c] for c in _CONDITIONS]
        clips = [{o.clip for o in rows} for rows in self.by_condition]
        self.is_usable = [len(own) >= FEWEST_CLIPS for own in clips]
        # In this order, each condition's clips are spread evenly over the groups.
        ordered = sorted(clips[0] | clips[1], key=lambda c: (c in clips[0], c not in clips[1], c))
        self.group_of = {clip: place % GROUPS for place, clip in enumerate(ordered)}

    @property
    def usable_conditions(self) -> list[list[Observation]]:
        return [rows for rows, ok in zip(self.by_condition, self.is_usable, strict=True) if ok]

    def contrast_means(
        self, value: Callable[[Observation], float], most: float = np.inf
    ) -> DraftContrast:
        return self.contrast(
            lambda o: [("sum", value(o)), ("count", 1)], lambda sums: sums[0] / sums[1], most
        )

    def contrast(
        self,
        amounts: Callable[[Observation], Iterable[tuple[str, float]]],
        statistic: Callable[[np.ndarray], float],
        most: float = np.inf,
    ) -> DraftContrast:
        """Contrasts a `statistic` of the totals of `amounts`, in the order of their first use."""
        columns: dict[str, int] = {}
        entries: Any = [
            (self.group_of[o.clip], condition, columns.setdefault(key, len(columns)), amount)
            for condition, rows in enumerate(self.by_condition)
            for o in rows
            for key, amount in amounts(o)
        ]
        *places, values = zip(*entries, strict=True)
        totals = np.zeros((min(GROUPS, len(self.group_of)), len(_CONDITIONS), len(columns)))
        np.add.at(totals, tuple(places), values)
        drafted, blind = (
            _within(jackknife(totals[:, condition], statistic), most) if is_usable else None
            for condition, is_usable in enumerate(self.is_usable)
        )
        if drafted is None or blind is None:
            return DraftContrast(drafted, blind, None)
        difference = jackknife(totals, lambda sums: statistic(sums[0]) - statistic(sums[1]))
        return DraftContrast(drafted, blind, difference)


def _within(estimate: Estimate, most: float) -> Estimate:
    if estimate.interval is None:
        return estimate
    return replace(estimate, interval=[min(max(end, 0), most) for end in estimate.interval])


@dataclass(frozen=True)
class _Formatted(Estimate):
    style: str = ".2f"

    def __str__(self) -> str:
        return format(self.value, self.style)

    @property
    def range(self) -> str:
        ends = (format(end, self.style) for end in self.interval or ())
        return f"[{', '.join(ends)}]" if self.interval else ""


def verdict(effects: Effects) -> str:
    if effects.similarity.difference is None:
        return _(
            "To tell what drafts do, %(fewest)s clips must be captioned with a draft and "
            "%(fewest)s blind."
        ) % {"fewest": FEWEST_CLIPS}
    return _("Drafts %(effects)s.") % {"effects": Wording(_).listed([*_findings(effects)])}


def effects_chart(effects: Effects) -> str:
    """An SVG of each condition's similarity to the draft, or "" while there is no verdict."""
    drafted, blind = effects.similarity.drafted, effects.similarity.blind
    if not (drafted and blind):
        return ""
    rows = [
        Interval(_("With a draft"), drafted.value, drafted.interval),
        Interval(_("Blind"), blind.value, blind.interval, PALETTE[-1], is_baseline=True),
    ]
    return intervals(rows, _("Similarity to the draft"), width=5.6)


def effects_table(effects: Effects) -> Table:
    sample = _("Different words per %(count)s words") % {"count": f"{effects.vocabulary_sample:,}"}
    rows: list[list[Cell]] = [
        [_("Annotations"), effects.drafted, effects.blind, None],
        [_("Seconds per clip"), *_cells(effects.seconds, ".1f")],
        [_("The same as the draft"), *_cells(effects.unchanged_share, ".0%")],
        [_("Words that differ from the draft"), *_cells(effects.edited_share, ".0%")],
        [_("Similarity to the draft"), *_cells(effects.similarity, ".2f")],
        [
            sample if effects.vocabulary_sample else _("Vocabulary"),
            *_cells(effects.vocabulary, ".0f"),
        ],
    ]
    note = _(
        "Means with 95%% intervals, over the latest %(latest)s annotations at most. Blind "
        "captions are compared with the draft that their writers did not see."
    )
    header = [_("Figure"), _("With a draft"), _("Blind"), _("Difference")]
    rows = [row for row in rows if any(cell is not None for cell in row[1:])]
    return Table("drafts", _("What drafts did"), header, rows, note % {"latest": f"{LATEST:,}"})


def _findings(effects: Effects) -> Iterator[str]:
    """What drafts do, each as the end of a sentence that begins "Drafts"."""
    yield {
        1: _("bias captions towards their captioner"),
        0: _("show no sign of biasing captions"),
        -1: _("push captions away from their own wording"),
    }[effects.similarity.sign]
    if effects.vocabulary.sign < 0:
        yield _("shrink the vocabulary")
    assert effects.seconds.difference
    yield {
        1: _("cost %(seconds).1f s per clip"),
        0: _("make no clear difference to the time per clip"),
        -1: _("save %(seconds).1f s per clip"),
    }[effects.seconds.sign] % {"seconds": abs(effects.seconds.difference.value)}


def _cells(contrast: DraftContrast, style: str) -> list[Cell]:
    styles = [style, style, f"+z{style}"]
    estimates = [contrast.drafted, contrast.blind, contrast.difference]
    return [
        estimate and _Formatted(estimate.value, estimate.interval, style=own)
        for estimate, own in zip(estimates, styles, strict=True)
    ]
