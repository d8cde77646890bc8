"""Assigns sheets to evaluators, with their captions in a balanced order."""

import random
import secrets
from collections.abc import Sequence

from django.db import transaction

from annotation.crowds.participants import keep_place, record_activity
from annotation.headphones.checking import require_headphones
from annotation.models import Participant
from annotation.rating.eligibility import require_consent
from annotation.rating.skipping import is_stopped
from evaluation.models import Item, Sheet, Study, StudyClip
from evaluation.recruiting.batches import Batch, batch_of
from evaluation.recruiting.eligibility import studies_ready_for
from evaluation.studies.checks import CheckSchedule, beside_decoy, pick_decoy
from evaluation.studies.kinds import kind_of
from evaluation.studies.ordering import another_order
from evaluation.studies.progress import abandoned_sheets, clips_for, clips_left
from projects.models import Member, Role
from projects.models.slots import lease_end


@transaction.atomic
def next_sheet(*, actor: Member, after: int | None = None) -> Sheet | None:
    """The evaluator's open sheet, or a new one. `after` asks for the one after that sheet."""
    actor.require(Role.EVALUATOR)
    require_consent(actor)
    has_place = keep_place(actor, Role.EVALUATOR)
    actor.lock()
    batch = batch_of(actor)
    if batch and batch.participation.outcome == Participant.Outcome.SCREENED_OUT:
        require_headphones(actor)  # Its page tells them why.
    may_work = has_place and not is_stopped(actor)
    held = actor.sheets.filter(state=Sheet.State.OPEN)
    for withdrawn in held.exclude(study_clip__in=clips_for(actor)) if may_work else held.all():
        withdrawn.release(Sheet.State.EXPIRED)
    if sheet := next((sheet for sheet in held.order_by("id") if sheet.pk != after), None):
        held.update(expires_at=lease_end())
    elif may_work:
        sheet = _first_new_sheet(actor, batch)
    if batch:
        record_activity(actor, Role.EVALUATOR, has_work=held.exists() or after is not None)
    return sheet


def _first_new_sheet(evaluator: Member, batch: Batch | None) -> Sheet | None:
    room = batch.room() if batch else None
    if room == 0:
        return None
    studies = studies_ready_for(evaluator)
    sheets = (_new_sheet(evaluator, study, is_last=room == 1) for study in studies)
    return next(filter(None, sheets), None)


def _new_sheet(evaluator: Member, study: Study, *, is_last: bool) -> Sheet | None:
    schedule = CheckSchedule(study, evaluator)
    wants_repeat = schedule.wants_repeat() or (is_last and schedule.wants_repeat(last_chance=True))
    if wants_repeat and (sheet := _check_sheet(evaluator, study, Sheet.Kind.REPEAT)):
        return sheet
    if schedule.wants_decoy() and (sheet := _check_sheet(evaluator, study, Sheet.Kind.DECOY)):
        return sheet
    if sheet := _ordinary_sheet(evaluator, study):
        return sheet
    if schedule.wants_repeat(last_chance=True):
        return _check_sheet(evaluator, study, Sheet.Kind.REPEAT)
    return None


def _ordinary_sheet(evaluator: Member, study: Study) -> Sheet | None:
    # The least judged first, so that a study that stops early still covers its clips evenly.
    left = clips_left(evaluator).filter(study=study).order_by("-open_slots", "?")
    # Overdue sheets expire only when someone runs out of clips, so a break rarely loses one.
    while clip := left.first() or (left.first() if _expire_abandoned(study) else None):
        key = {"study_clip": clip, "evaluator": evaluator, "kind": Sheet.Kind.ORDINARY}
        sheet = Sheet.objects.filter(**key).first() or Sheet(**key)
        if not sheet.take_slot():
            continue
        if sheet.pk:  # It had expired. It comes back as it was, so the unsent scores still fit.
            return _open(sheet)
        return _open(sheet, kind_of(study).arrange(study, sheet, list(clip.items.all())))
    return None


def _check_sheet(evaluator: Member, study: Study, kind: Sheet.Kind) -> Sheet | None:
    """A hidden check on one of the evaluator's earlier clips. It counts for no system.

    It has as many captions as the earlier sheet, so a decoy takes the place of one.
    """
    checked = evaluator.sheets.exclude(kind=Sheet.Kind.ORDINARY).values("study_clip")
    earlier = evaluator.sheets.filter(
        state=Sheet.State.SUBMITTED, study_clip__in=clips_for(evaluator).filter(study=study)
    ).exclude(study_clip__in=checked)
    # From the older half, which is less well remembered.
    choices = list(earlier.order_by("submitted_at").values_list("study_clip", "order"))
    if not choices:
        return None
    clip_id, order = random.choice(choices[: len(choices) // 2 + 1])
    clip = study.clips.get(pk=clip_id)
    own = clip.items.in_bulk()
    shown = [own[pk] for _, pk in order if pk in own]
    if kind == Sheet.Kind.REPEAT:
        items = another_order(shown)
    elif decoy := _decoy(evaluator, clip, list(own.values())):
        items = [decoy, *beside_decoy(list(own.values()), len(shown) - 1)]
        random.shuffle(items)
    else:
        return None
    return _open(Sheet(study_clip=clip, evaluator=evaluator, kind=kind), items)


def _decoy(evaluator: Member, clip: StudyClip, own: Sequence[Item]) -> Item | None:
    allowed = clips_for(evaluator).filter(study=clip.study_id).values_list("pk", flat=True)
    return pick_decoy(clip, own, list(allowed))


def _open(sheet: Sheet, items: Sequence[Item] = ()) -> Sheet:
    if items:
        sheet.order = [[secrets.token_hex(6), item.pk] for item in items]
        sheet.has_decoy = any(item.study_clip_id != sheet.study_clip_id for item in items)
    sheet.state, sheet.expires_at = Sheet.State.OPEN, lease_end()
    sheet.save()
    return sheet


def _expire_abandoned(study: Study) -> bool:
    """Frees the slots of overdue sheets, and returns whether there were any."""
    for sheet in (sheets := list(abandoned_sheets(study).order_by("id"))):
        sheet.release(Sheet.State.EXPIRED)
    return bool(sheets)
