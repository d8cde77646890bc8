"""Annotations in the order in which they deserve a look, with the reasons."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass

from django.db.models import Case, Exists, F, OuterRef, Prefetch, Q, QuerySet, When
from django.utils.translation import gettext as _

from annotation.models import Annotation, Assessment, Assignment, Caption, Flag, Revision
from annotation.questions import question_labels
from annotation.supervision.clips.search import open_flags
from annotation.supervision.review.decisions import possible_decisions
from annotation.supervision.review_priority import DISSIMILAR, PRIORITY_OF_FLAG
from projects.models import Clip, Project

OTHERS_SHOWN = 6


@dataclass(frozen=True)
class Entry:
    """A caption as a reviewer sees it."""

    caption: Caption
    answers: list[tuple[str, str]]  # Under their questions.
    concerns: list[str]
    decisions: set[str]

    @property
    def revisions(self) -> list[Revision]:
        return list(self.caption.revisions.all())

    @property
    def is_correctable_translation(self) -> bool:
        caption = self.caption
        return (
            caption.translation_of_id is not None
            and caption.state in Caption.COUNTED
            and caption.clip.state == Clip.State.ACTIVE
        )

    @property
    def others(self) -> list[Caption]:
        others = [other for other in self.caption.clip.captions.all() if other != self.caption]
        return others[:OTHERS_SHOWN]


def queue(project: Project, *, state: str, rater: int | None = None) -> QuerySet[Assessment]:
    """Assessments by priority, highest first. Open flags add to it here, as they change often."""
    assessments = project.assessments.filter(state=state)
    if rater:
        assessments = assessments.filter(member_id=rater)
    flagged = Caption.objects.filter(clip__in=open_flags(project).values("clip_id"))
    flag = Case(When(caption__in=flagged, then=PRIORITY_OF_FLAG), default=0.0)
    return assessments.order_by((F("priority") + flag).desc(), "caption_id")


def with_history(captions: QuerySet[Caption]) -> QuerySet[Caption]:
    """Loads all that `entries` and its template read."""
    flags = Flag.objects.filter(clip=OuterRef("clip"), resolved_at=None)
    return (
        captions.select_related(
            "member__user", "member__rater", "annotation__assignment", "assessment", "asked"
        )
        .annotate(is_flagged=Exists(flags))
        .prefetch_related("revisions__replaced_by__user", "reviews__created_by__user")
    )


def with_others_of_clip(ids: Sequence[int]) -> list[Caption]:
    """The captions with these ids in order, each with its clip and that clip's other captions."""
    others = Caption.objects.exclude(
        Q(origin=Caption.Origin.TRANSLATED) | Q(state__in=Caption.DISCARDED)
    ).order_by("id")
    captions = with_history(Caption.objects.select_related("clip")).prefetch_related(
        Prefetch("clip__captions", others.select_related("member__user"))
    )
    found = captions.in_bulk(ids)
    return [found[pk] for pk in ids if pk in found]


def entries(project: Project, captions: Iterable[Caption]) -> list[Entry]:
    labels = question_labels(project)

    def answers(caption: Caption) -> list[tuple[str, str]]:
        prompts = labels | (caption.asked.labels if caption.asked else {})
        keys = dict.fromkeys([*prompts, *caption.answers])
        return [(prompts.get(key, key), text) for key in keys if (text := caption.answers.get(key))]

    return [
        Entry(caption, answers(caption), list(_concerns(caption)), possible_decisions(caption))
        for caption in captions
    ]


def _concerns(caption: Caption) -> Iterator[str]:
    if not hasattr(caption, "assessment"):
        return
    if caption.assessment.is_hasty:
        yield _("Too fast")
    if caption.assessment.similarity is not None and caption.assessment.similarity < DISSIMILAR:
        yield _("Unlike the other captions")
    if caption.annotation.is_unchanged_decoy:
        yield str(Assignment.Condition.DECOY.label)
    for key in caption.annotation.warnings:
        yield str(Annotation.Warning(key).label)
    if getattr(caption, "is_flagged", False):
        yield _("Clip is flagged")
