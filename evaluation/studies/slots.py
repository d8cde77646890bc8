"""Gives each clip exactly the asked number of evaluators. Call these inside a transaction."""

from itertools import count

from django.db.models import F

from evaluation.models.studies import Sheet, StudyClip
from projects.models import Member


def one_request_at_a_time(evaluator: Member) -> None:
    """Holds the evaluator's row, so that two tabs or a retry cannot interleave."""
    Member.objects.filter(pk=evaluator.pk).update(is_active=F("is_active"))


def take_slot(clip: StudyClip) -> int | None:
    """The update holds the clip's row, so no one else can choose the same number."""
    wanting = StudyClip.objects.filter(pk=clip.pk, open_slots__gt=0)
    if not wanting.update(open_slots=F("open_slots") - 1):
        return None
    taken = set(clip.sheets.values_list("slot", flat=True))
    return next(slot for slot in count() if slot not in taken)


def release(sheet: Sheet, state: Sheet.State) -> None:
    """Ends a sheet that was not submitted. Its slot goes to someone else."""
    row = Sheet.objects.filter(pk=sheet.pk, state__in=[Sheet.State.OPEN, Sheet.State.EXPIRED])
    if row.exclude(slot=None).update(slot=None):
        StudyClip.objects.filter(pk=sheet.study_clip_id).update(open_slots=F("open_slots") + 1)
    row.update(state=state)
