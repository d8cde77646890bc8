"""How far a rater has come, and what they wrote before."""

import re
import statistics
from collections import Counter, defaultdict
from dataclasses import dataclass

from django.db.models import Count, Q
from django.utils.translation import gettext as _

from annotation.crowds.participants import Ending, ending_of
from annotation.models import Assignment, Caption, QuestionSet, Rater
from annotation.questions import questions_to_ask
from annotation.rating.eligibility import FAILED, STOPPED, has_failed, must_practise, rater_of
from projects.models import Clip, Member, Role

COUNT_UP_TO = 10_000  # Clips left. This is asked after every submit, in a project of any size.
PACE_OVER = 20  # Annotations.
SUGGEST_FROM = 500  # Annotations.
SUGGESTIONS = 300  # For each question.
_BETWEEN_ITEMS = re.compile(r"[,;，；、]")


@dataclass(frozen=True)
class RaterProgress:
    done: int
    left: int  # Open to this rater now. Others may get to some of them first.
    seconds_per_clip: float | None
    is_practice: bool
    has_failed: bool
    has_just_passed: bool
    sent_back: list[int]  # Assignments.
    summary: str
    closing: str  # What to tell them once nothing is left.
    completion_code: str
    completion_url: str
    questions: QuestionSet  # For the next clip.


def progress_of(member: Member) -> RaterProgress:
    rater = rater_of(member)
    is_practice = must_practise(rater)
    done, left = _practice_counts(rater) if is_practice else _counts(rater)
    latest = member.captions.exclude(annotation=None).order_by("-id")[:PACE_OVER]
    times = latest.values_list("annotation__seconds", flat=True)
    pace = statistics.median(times) if times else None
    ending = Ending() if rater.quota is None else ending_of(member, Role.RATER)
    return RaterProgress(
        done=done,
        left=left,
        seconds_per_clip=pace,
        is_practice=is_practice,
        has_failed=has_failed(rater),
        has_just_passed=rater.qualification == Rater.Qualification.PASSED and not done,
        sent_back=[] if has_failed(rater) else _sent_back(member),
        summary=_summary(done, left, pace),
        closing=ending.closing or _closing(rater, done, left),
        completion_code=ending.completion_code,
        completion_url=ending.completion_url,
        questions=questions_to_ask(member.project),
    )


def earlier_answers(member: Member) -> dict[str, list[str]]:
    """By question, the items of this rater's own answers, commonest first."""
    counts: defaultdict[str, Counter[str]] = defaultdict(Counter)
    for answers in member.captions.order_by("-id").values_list("answers", flat=True)[:SUGGEST_FROM]:
        for key, answer in answers.items():
            counts[key].update(filter(None, map(str.strip, _BETWEEN_ITEMS.split(answer))))
    return {
        key: [item for item, _count in items.most_common(SUGGESTIONS)]
        for key, items in counts.items()
    }


def _counts(rater: Rater) -> tuple[int, int]:
    """Clips done, and clips left: those that the rater holds, and new ones with an open slot."""
    member = rater.member
    done = member.assignments.done().count()
    own = member.assignments.not_expired().aggregate(
        had=Count("pk", Q(clip__open_slots__gt=0)),
        held=Count("pk", Q(state__in=Assignment.HELD, clip__state=Clip.State.ACTIVE)),
    )
    offered = member.project.clips.with_open_slot()[: own["had"] + COUNT_UP_TO + 1].count()
    left = min(offered - own["had"] + own["held"], COUNT_UP_TO + 1)
    return done, max(0, left if rater.quota is None else min(left, rater.quota - done))


def _sent_back(member: Member) -> list[int]:
    returned = member.captions.filter(state=Caption.State.RETURNED).order_by("id")
    audible = returned.exclude(clip__state=Clip.State.PRIVATE)
    return list(audible.values_list("annotation__assignment", flat=True))


def _practice_counts(rater: Rater) -> tuple[int, int]:
    practice = rater.member.assignments.filter(is_practice=True)
    done = practice.filter(state=Assignment.State.SUBMITTED).count()
    if rater.qualification == Rater.Qualification.FAILED:
        return done, 0
    over = rater.member.assignments.filter(
        state__in=[Assignment.State.SUBMITTED, Assignment.State.SKIPPED]
    )
    clips = rater.member.project.clips.for_practice()
    return done, clips.exclude(pk__in=over.values("clip")).count()


def _summary(done: int, left: int, pace: float | None) -> str:
    parts = [
        _("%(count)s done") % {"count": f"{done:,}"},
        _("%(count)s left")
        % {"count": f"{left:,}" if left <= COUNT_UP_TO else f"{COUNT_UP_TO:,}+"},
    ]
    if pace is not None:
        parts.append(_("%(seconds)d s a clip") % {"seconds": max(1, round(pace))})
    return " · ".join(parts)


def _closing(rater: Rater, done: int, left: int) -> str:
    if rater.is_stopped:
        return str(STOPPED)
    if not must_practise(rater):
        if done or left:
            return _("Thank you. No clips are left for you now; any that are added will be here.")
        if rater.member.project.clips.offerable().exists():
            return _("Thank you. Every clip has been given to enough raters already.")
        return _("No clips are waiting for you yet. Come back when the admin has added some.")
    if rater.qualification == Rater.Qualification.FAILED:
        return str(FAILED)
    return _("An admin will look at your practice round. Once you have passed, carry on here.")
