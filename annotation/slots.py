"""Keeps `Clip.open_slots` up to date.

Whoever changes a clip's assignments holds the lock on the clip's row. SQLite has no such locks
and needs none, since it runs one write transaction at a time.
"""

from typing import Any

from django.db import connection, transaction
from django.db.models import Case, Count, OuterRef, Q, QuerySet, Subquery, Value, When
from django.db.models.functions import Coalesce, Greatest

from annotation.models import Assignment, Caption
from projects.models import Clip, Project


@transaction.atomic(savepoint=False)
def recount_slots(project: Project, clips: QuerySet[Clip]) -> None:
    """Recomputes `open_slots`. Call after anything that changes how many raters `clips` need."""
    # An UPDATE that had to wait for a row would count assignments as they were before the wait.
    if connection.features.has_select_for_update:
        same = Clip.objects.filter(pk__in=clips.values("pk"))
        list(same.select_for_update(no_key=True).order_by("pk").values_list("pk"))
    wanted: Any = Value(project.raters_per_clip) - _count(Assignment.objects.exclude(slot=None))
    if project.rules.count_imported:
        imported = Caption.objects.filter(
            origin=Caption.Origin.IMPORTED, language=project.language, state__in=Caption.COUNTED
        )
        wanted -= _count(imported)
    is_offered = Q(state=Clip.State.ACTIVE) & ~Q(audio="")
    clips.update(open_slots=Case(When(is_offered, then=Greatest(wanted, 0)), default=0))


def lock_clip(clip_id: int) -> None:
    """Locks the clip's row until the transaction ends. Read its assignments only after this."""
    if connection.features.has_select_for_update:
        Clip.objects.filter(pk=clip_id).select_for_update(no_key=True).values("pk").first()


@transaction.atomic(savepoint=False)
def retake_slot(assignment: Assignment, *, even_if_full: bool = False) -> bool:
    """Makes the assignment one of its clip's raters again, and says whether it now is."""
    lock_clip(assignment.clip_id)
    assignment.refresh_from_db(fields=["slot"])
    if assignment.slot is None and not assignment.is_practice:
        assignment.take_slot(even_if_full=even_if_full)
        assignment.save(update_fields=["slot"])
    return assignment.slot is not None


@transaction.atomic(savepoint=False)
def release_slot(assignment: Assignment) -> None:
    """Offers the assignment's place to another rater."""
    lock_clip(assignment.clip_id)
    assignment.slot = None
    assignment.save(update_fields=["slot"])
    recount_slots(assignment.member.project, Clip.objects.filter(pk=assignment.clip_id))


def _count(rows: QuerySet[Any]) -> Coalesce:
    counted = rows.filter(clip=OuterRef("pk")).values("clip").annotate(n=Count("*")).values("n")
    return Coalesce(Subquery(counted), 0)
