"""Keeps `Clip.open_slots` true."""

from typing import Any

from django.db.models import Case, Count, OuterRef, Q, QuerySet, Subquery, Value, When
from django.db.models.functions import Coalesce, Greatest

from annotation.models import Assignment, Caption
from projects.models import Clip, Project


def recount_slots(project: Project, clips: QuerySet[Clip]) -> None:
    """Call after anything that changes how many raters `clips` still want."""
    wanted: Any = Value(project.raters_per_clip) - _count(Assignment.objects.exclude(slot=None))
    if project.rules.count_imported:
        imported = Caption.objects.filter(
            origin=Caption.Origin.IMPORTED, language=project.language, state__in=Caption.COUNTED
        )
        wanted -= _count(imported)
    is_offered = Q(state=Clip.State.ACTIVE) & ~Q(audio="")
    clips.update(open_slots=Case(When(is_offered, then=Greatest(wanted, 0)), default=0))


def _count(rows: QuerySet[Any]) -> Coalesce:
    counted = rows.filter(clip=OuterRef("pk")).values("clip").annotate(n=Count("*")).values("n")
    return Coalesce(Subquery(counted), 0)
