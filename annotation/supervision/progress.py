"""Progress in figures: how much is done, how fast it goes, and each rater's work."""

import math
from bisect import bisect_right
from collections import Counter, defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from datetime import date, timedelta
from itertools import accumulate
from typing import Any

from django.db.models import Count, OuterRef, Q, QuerySet, Subquery, Sum
from django.db.models.functions import Coalesce

from annotation.drafts import Decoys, decoys_by_rater
from annotation.models import Assessment, Assignment, Caption, RaterWord
from annotation.supervision.assessments import is_dissimilar
from projects.models import Clip, Member, Project, Role

State = Caption.State

PACE_DAYS = 7
RECENT_DAYS = 30
ENOUGH_TO_JUDGE = 5  # Annotations, before a rater's figures are pointed out.
TOO_OFTEN = 0.25  # As a share of their annotations.


@dataclass(frozen=True)
class Coverage:
    """Annotations wanted and missing in one scene, over the clips in use that have media."""

    scene: str
    clips: int
    complete: int
    wanted: int
    missing: int

    @property
    def done(self) -> int:
        return self.wanted - self.missing

    @property
    def share(self) -> float | None:
        return self.done / self.wanted if self.wanted else None


def coverage_by_scene(project: Project, *, only_first: bool = False) -> list[Coverage]:
    """One row for each scene. Missing are the open slots, and those held or sent back."""
    chosen = Q(is_first=True) if only_first else Q()
    ratable = project.clips.offerable().filter(chosen)
    totals = ratable.values_list("scene_id").annotate(
        clips=Count("*"), full=Count("id", Q(open_slots=0)), open=Sum("open_slots")
    )
    held = Assignment.objects.held().filter(slot__isnull=False)
    returned = project.assessments.filter(state=State.RETURNED)
    pending = Counter(held.values_list("clip_id", flat=True))
    pending.update(returned.values_list("caption__clip_id", flat=True))
    is_pending = Q(pk__in=held.values("clip_id")) | Q(pk__in=returned.values("caption__clip_id"))
    waiting: Counter[int | None] = Counter()
    not_yet_full: Counter[int | None] = Counter()
    # Given the project too, SQLite would read all of its clips and not just these few.
    rows = Clip.objects.filter(is_pending, chosen, state=Clip.State.ACTIVE)
    for pk, owner, scene, open_slots in rows.values_list("id", "project", "scene", "open_slots"):
        if owner == project.pk:
            waiting[scene] += min(pending[pk], project.raters_per_clip - open_slots)
            not_yet_full[scene] += open_slots == 0

    names = dict(project.scenes.values_list("id", "name"))
    coverage = [
        Coverage(
            scene=names.get(scene, ""),
            clips=clips,
            complete=full - not_yet_full[scene],
            wanted=clips * project.raters_per_clip,
            missing=open_slots + waiting[scene],
        )
        for scene, clips, full, open_slots in totals
    ]
    return sorted(coverage, key=lambda row: (not row.scene, row.scene))


def overall(scenes: list[Coverage]) -> Coverage:
    names = ("clips", "complete", "wanted", "missing")
    return Coverage("", *(sum(getattr(scene, name) for scene in scenes) for name in names))


def coverage_of_first(project: Project) -> Coverage | None:
    """The coverage of the clips that are put first, if there are any."""
    scenes = coverage_by_scene(project, only_first=True) if project.rules.has_first_clips else []
    return overall(scenes) if scenes else None


def work_per_day(project: Project) -> dict[date, int]:
    """Annotations by day: the latest month of work, and the first day for the pace."""
    work = project.assessments.exclude(state=State.PRACTICE)
    days = work.values_list("day", flat=True).order_by("day")
    first, last = days.first(), days.last()
    if not (first and last):
        return {}
    recent = work.filter(day__gt=last - timedelta(RECENT_DAYS))
    return {first: work.filter(day=first).count()} | dict(
        recent.values_list("day").annotate(count=Count("*"))
    )


def daily_pace(days: dict[date, int], today: date) -> float:
    """The mean of the last seven days, or of all days since work began if that is fewer."""
    if not days:
        return 0
    span = max(1, min(PACE_DAYS, (today - min(days)).days + 1))
    return sum(days.get(today - timedelta(back), 0) for back in range(span)) / span


def lacks_raters(project: Project) -> bool:
    """Whether some clip needs more raters than have yet to see it, and no crowd is coming."""
    raters = project.members.filter(is_rater=True, is_active=True)
    count, crowds = raters.count(), project.crowd_links.filter(role=Role.RATER, is_open=True)
    if count >= project.raters_per_clip or crowds.exists():
        return False
    seen = Assignment.objects.not_expired().filter(clip=OuterRef("pk"), member__in=raters)
    seen_by = Coalesce(Subquery(seen.values("clip").annotate(count=Count("*")).values("count")), 0)
    return project.clips.with_open_slot().filter(open_slots__gt=count - seen_by).exists()


def expected_finish(missing: int, pace: float, today: date) -> date | None:
    if not (missing and pace):
        return None
    return today + timedelta(min(math.ceil(missing / pace), (date.max - today).days))


@dataclass
class RaterWork:
    """One rater's totals. Practice counts only in `by_state` and in `seconds`."""

    member_id: int
    by_state: dict[str, int] = field(default_factory=dict)
    seconds: int = 0
    count: int = 0
    words: int = 0
    hasty: int = 0
    compared: int = 0
    total_similarity: float = 0
    # Slower to query, so `add_details` adds them for only the raters that are shown.
    member: Member | None = None
    median_seconds: float | None = None
    vocabulary: int = 0
    decoys: Decoys = field(default_factory=Decoys)

    @property
    def mean_words(self) -> float | None:
        return self.words / self.count if self.count else None

    @property
    def similarity(self) -> float | None:
        return self.total_similarity / self.compared if self.compared else None

    @property
    def hasty_share(self) -> float | None:
        return self.hasty / self.count if self.count else None

    @property
    def rejected_share(self) -> float | None:
        return self.by_state.get(State.REJECTED, 0) / self.count if self.count else None

    def concerns(self, usual_similarity: float | None) -> set[str]:
        """The figures that are far enough off for an admin to read this rater's captions."""
        marked = {"decoys"} if self.decoys.unchanged else set()
        if self.count < ENOUGH_TO_JUDGE:
            return marked
        is_outlier = self.compared >= ENOUGH_TO_JUDGE and is_dissimilar(
            self.similarity or 0, self.compared, usual_similarity or 0
        )
        found = {
            "similarity": is_outlier,
            "hasty": (self.hasty_share or 0) > TOO_OFTEN,
            "rejected": (self.rejected_share or 0) > TOO_OFTEN,
        }
        return marked | {name for name, is_found in found.items() if is_found}


def assessments_of(
    members: Iterable[Member | int], since: date | None = None, until: date | None = None
) -> QuerySet[Assessment]:
    """The members' assessments. Filtering by member uses the index that covers the sums."""
    assessments = Assessment.objects.filter(member__in=members)
    if since:
        assessments = assessments.filter(day__gte=since)
    return assessments.filter(day__lte=until) if until else assessments


def work_by_rater(assessments: QuerySet[Assessment]) -> list[RaterWork]:
    """Each rater's totals, whoever did most first."""
    sums: Any = assessments.values_list("member_id", "state").annotate(
        count=Count("*"),
        time=Sum("seconds"),
        words=Sum("word_count"),
        hasty=Count("is_hasty", Q(is_hasty=True)),
        compared=Count("similarity"),
        total_similarity=Sum("similarity", default=0.0),
    )
    raters: dict[int, RaterWork] = {}
    for member_id, state, count, seconds, words, hasty, compared, total_similarity in sums:
        work = raters.setdefault(member_id, RaterWork(member_id))
        work.by_state[state] = count
        work.seconds += seconds
        if state != State.PRACTICE:
            work.count += count
            work.words += words
            work.hasty += hasty
            work.compared += compared
            work.total_similarity += total_similarity
    return sorted(raters.values(), key=lambda work: (-work.count, work.member_id))


def usual_similarity(raters: Sequence[RaterWork]) -> float | None:
    compared = sum(work.compared for work in raters)
    return sum(work.total_similarity for work in raters) / compared if compared else None


def add_decoys(raters: Sequence[RaterWork], project: Project) -> None:
    decoys = decoys_by_rater(project)
    for work in raters:
        work.decoys = decoys.get(work.member_id, work.decoys)


def add_details(raters: Sequence[RaterWork], **period: date) -> None:
    ids = [work.member_id for work in raters]
    members = Member.objects.select_related("user").in_bulk(ids)
    words = RaterWord.objects.filter(member__in=ids).values_list("member_id")
    vocabularies = dict(words.annotate(size=Count("*")))
    # Times are whole seconds, so a few hundred counts stand for any number of annotations.
    timed = assessments_of(ids, **period).values_list("member_id", "state", "seconds")
    times = defaultdict(list)
    for member_id, state, seconds, count in timed.annotate(count=Count("*")):
        if state != State.PRACTICE:
            times[member_id].append((seconds, count))
    for work in raters:
        work.member = members[work.member_id]
        work.vocabulary = vocabularies.get(work.member_id, 0)
        work.median_seconds = median_of_counts(times[work.member_id])


def median_of_counts(counts: Sequence[tuple[int, int]]) -> float | None:
    """The median, from pairs of a value and how often it occurs."""
    if not counts:
        return None
    values, frequencies = zip(*sorted(counts), strict=True)
    ends = list(accumulate(frequencies))
    middles = ((ends[-1] - 1) // 2, ends[-1] // 2)
    return sum(values[bisect_right(ends, middle)] for middle in middles) / 2
