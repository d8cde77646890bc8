"""Hands sheets to evaluators, and stores, corrects or skips them.

Each transaction here locks its studies first, so none can deadlock another over clips or sheets.
"""

import random
import secrets
from collections.abc import Mapping, Sequence
from typing import Any

from django.core.exceptions import PermissionDenied
from django.db import connection, transaction
from django.db.models import Exists, OuterRef, QuerySet
from django.utils import timezone

from annotation.crowds.participants import keep_place, record_activity
from annotation.headphones.checking import require_headphones
from annotation.models import Participant
from annotation.rating.eligibility import is_stopped, record_skip, require_consent
from annotation.rating.flags import flag_clip
from earmark.errors import InputError
from evaluation.models import Item, Rating, Sheet, Study, StudyClip
from evaluation.recruiting.batches import CrowdBatch, batch_of, open_studies_for
from evaluation.recruiting.eligibility import studies_ready_for
from evaluation.studies.checks import CheckSchedule, decoy_items, repeat_items
from evaluation.studies.jobs import start_analysis
from evaluation.studies.kinds import kind_of
from evaluation.studies.progress import (
    abandoned_sheets,
    clips_for,
    is_complete,
    is_look_due,
    unseen_clips,
    was_stopped,
)
from evaluation.studies.shown_text import shown_texts
from projects.models import Member, Role
from projects.models.slots import lease_end
from projects.versions import ConflictError, is_outdated


@transaction.atomic
def next_sheet(*, actor: Member, after: int | None = None) -> Sheet | None:
    """The evaluator's open sheet, or a new one. `after` asks for the one after that sheet."""
    actor.require(Role.EVALUATOR)
    require_consent(actor)
    _lock_open_studies(actor)
    has_place = keep_place(actor, Role.EVALUATOR)
    actor.lock()
    batch = batch_of(actor)
    if batch and batch.participation.outcome == Participant.Outcome.SCREENED_OUT:
        require_headphones(actor)  # Its page tells them why.
    may_work = has_place and not is_stopped(actor)
    held = actor.sheets.held()
    withdrawn = held.filter(~_is_allowed(actor)) if may_work else held
    withdrawn.release(Sheet.State.EXPIRED)
    if sheet := next((sheet for sheet in held.to_show().order_by("id") if sheet.pk != after), None):
        held.update(expires_at=lease_end())
    elif may_work:
        sheet = _first_new_sheet(actor, batch)
    if batch:
        record_activity(actor, Role.EVALUATOR, has_work=held.exists() or after is not None)
    return sheet


def _lock_open_studies(evaluator: Member) -> None:
    if connection.features.has_select_for_update:
        studies = open_studies_for(evaluator).select_for_update(no_key=True, of=["self"])
        list(studies.order_by("pk").only("pk"))


def _is_allowed(evaluator: Member) -> Exists:
    """The condition on a sheet that the evaluator may still judge its clip."""
    return Exists(clips_for(evaluator).filter(pk=OuterRef("study_clip")))


def _first_new_sheet(evaluator: Member, batch: CrowdBatch | None) -> Sheet | None:
    room = batch.room() if batch else None
    if room == 0:
        return None
    studies = studies_ready_for(evaluator)
    sheets = (_new_sheet(evaluator, study, is_last=room == 1) for study in studies)
    return next(filter(None, sheets), None)


def _new_sheet(evaluator: Member, study: Study, *, is_last: bool) -> Sheet | None:
    schedule = CheckSchedule(study, evaluator)
    wants_repeat = schedule.wants_repeat() or (is_last and schedule.wants_repeat(last_chance=True))
    if wants_repeat and (sheet := _check_sheet(evaluator, study, Sheet.Purpose.REPEAT)):
        return sheet
    if schedule.wants_decoy() and (sheet := _check_sheet(evaluator, study, Sheet.Purpose.DECOY)):
        return sheet
    if sheet := _ordinary_sheet(evaluator, study):
        return sheet
    if schedule.wants_repeat(last_chance=True):
        return _check_sheet(evaluator, study, Sheet.Purpose.REPEAT)
    return None


def _ordinary_sheet(evaluator: Member, study: Study) -> Sheet | None:
    """The next sheet that needs an answer. Ties that are drawn before it are stored unseen.

    So ties come in at the same rate as votes, and a look at any time is not biased by them. They
    wait for an evaluator's first answer if they can: someone who only looks must not count.
    """
    unseen = unseen_clips(evaluator, study)
    takes_ties = evaluator.sheets.answered().filter(study=study).exists()
    passed: list[int] = []
    while True:
        if (clip := _least_judged(study, unseen.exclude(pk__in=passed))) is None:
            # Overdue sheets expire only when someone runs out, so a break rarely loses one.
            if abandoned_sheets(study).release(Sheet.State.EXPIRED):
                continue
            if not passed or evaluator.sheets.held().exists():
                return None
            passed, takes_ties = [], True
            continue
        key = {"study_clip": clip, "evaluator": evaluator, "kind": Sheet.Purpose.ORDINARY}
        sheet = Sheet.objects.filter(**key).first() or Sheet(**key)
        sheet.study, sheet.study_clip = study, clip
        with transaction.atomic():
            if not sheet.take_slot():
                continue
            if sheet.pk:  # It had expired. It comes back as it was, so unsent scores still fit.
                return _open(sheet)
            items = kind_of(study).arrange(study, sheet, list(clip.items.all()))
            if (tie := kind_of(study).tie_value(study, items)) is None:
                return _open(sheet, items)
            if takes_ties:
                _store_tie(study, _open(sheet, items), tie)
            else:
                passed.append(clip.pk)
                transaction.set_rollback(True)  # Gives the slot back.


def _least_judged(study: Study, clips: QuerySet[StudyClip]) -> StudyClip | None:
    """One of the least judged, at random. So a study that stops early covers its clips evenly."""
    unfilled = clips.filter(open_slots__gt=0).order_by("-open_slots")
    if (most_open := unfilled.values_list("open_slots", flat=True).first()) is None:
        return None
    # Not from `unfilled`: given both conditions on the column, SQLite reads and sorts them all.
    in_order = clips.filter(open_slots=most_open).order_by("position")
    return in_order.filter(position__gte=random.choice(study.positions)).first() or in_order.first()


def _store_tie(study: Study, sheet: Sheet, value: Any) -> None:
    sheet.is_automatic, sheet.state = True, Sheet.State.SUBMITTED
    sheet.submitted_at = timezone.now()
    sheet.save()
    _store(sheet, {key: value for key, _item in sheet.order})
    _analyse_if_due(study)


def _check_sheet(evaluator: Member, study: Study, purpose: Sheet.Purpose) -> Sheet | None:
    """A hidden check on one of the evaluator's earlier clips. It counts for no system.

    It has as many captions as the earlier sheet, so a decoy takes the place of one.
    """
    if (earlier := _sheet_to_check(evaluator, study)) is None:
        return None
    clip = study.clips.get(pk=earlier.study_clip_id)
    own = clip.items.in_bulk()
    shown = [own[pk] for _, pk in earlier.order if pk in own]
    is_repeat = purpose == Sheet.Purpose.REPEAT
    items = (
        repeat_items(shown) if is_repeat else decoy_items(clip, len(shown), clips_for(evaluator))
    )
    sheet = Sheet(
        study=study, study_clip=clip, evaluator=evaluator, kind=purpose, has_decoy=not is_repeat
    )
    return _open(sheet, items) if items else None


def _sheet_to_check(evaluator: Member, study: Study) -> Sheet | None:
    """One at random of their answered sheets whose clip has had no check.

    It is from the older half, which is less well remembered.
    """
    own = evaluator.sheets.filter(study=study)
    checked = own.filter(kind__in=[Sheet.Purpose.REPEAT, Sheet.Purpose.DECOY]).values("study_clip")
    unchecked = own.answered().filter(kind=Sheet.Purpose.ORDINARY).exclude(study_clip__in=checked)
    ids = sorted(unchecked.values_list("pk", flat=True))
    middle = len(ids) // 2 + 1
    for pk in [*random.sample(ids[:middle], len(ids[:middle])), *ids[middle:]]:
        if sheet := Sheet.objects.filter(_is_allowed(evaluator), pk=pk).first():
            return sheet
    return None


def _open(sheet: Sheet, items: Sequence[Item] = ()) -> Sheet:
    if items:
        sheet.order = [[secrets.token_hex(6), item.pk] for item in items]
    sheet.state, sheet.expires_at = Sheet.State.OPEN, lease_end()
    sheet.save()
    return sheet


@transaction.atomic
def submit_sheet(
    *,
    actor: Member,
    sheet: Sheet,
    scores: Mapping[str, Any],
    seconds: float | None = None,
    version: int | None = None,
) -> bool:
    """Stores `scores`, by opaque id, and returns whether they are the sheet's first.

    The study's kind decides what a caption's score is. Other scores later are a correction.
    A sheet that comes after its slot went to someone else is kept as surplus, outside the results;
    after the study has closed, until it is reopened. `version` is the sheet's as the page showed.
    """
    _lock(actor, sheet)
    study = sheet.study
    scores = kind_of(study).clean(study, shown_texts(sheet), scores)
    if sheet.state == Sheet.State.SUBMITTED:
        _correct(sheet, scores, version)
        return False
    if study.closed_at:  # It may have been handed out while the study was closing.
        sheet.release_slot()
    else:
        sheet.take_slot()
    sheet.state, sheet.submitted_at = Sheet.State.SUBMITTED, timezone.now()
    elapsed = (sheet.submitted_at - sheet.created_at).total_seconds()
    sheet.seconds = elapsed if seconds is None else seconds
    sheet.save()
    _store(sheet, scores)
    _analyse_if_due(study)
    return True


def _analyse_if_due(study: Study) -> None:
    """Starts the analysis after the last sheet, and at each planned look before that.

    Evaluators are at work when a study stops by itself, so it has late sheets to report.
    """
    if is_complete(study) or was_stopped(study):
        start_analysis(actor=Member.operator(study.project), study=study)
    elif is_look_due(study):
        start_analysis(actor=Member.operator(study.project), study=study, with_metrics=False)


@transaction.atomic
def skip_sheet(*, actor: Member, sheet: Sheet, flag: str = "", note: str = "") -> None:
    """Leaves the clip to someone else. `flag` is a reason to tell the admins about it."""
    _lock(actor, sheet)
    actor.sheets.filter(pk=sheet.pk).release(Sheet.State.SKIPPED)
    if flag:
        flag_clip(actor=actor, clip=sheet.study_clip.clip, reason=flag, note=note)
    record_skip(actor, actor.sheets.visible())


def _lock(actor: Member, sheet: Sheet) -> None:
    """Checks that the sheet is the actor's, locks its study and clip, and reloads their state."""
    actor.require(Role.EVALUATOR)
    if sheet.evaluator_id != actor.pk:
        raise PermissionDenied
    sheet.study.lock()
    actor.lock()
    sheet.lock_clip()
    sheet.refresh_from_db(fields=["state", "slot", "replaced_scores", "submitted_at"])


def _correct(sheet: Sheet, scores: Mapping[str, Any], version: int | None) -> None:
    by_item = {rating.item_id: rating.value for rating in sheet.ratings.all()}
    stored = {key: by_item[item] for key, item in sheet.order}
    if stored == scores:
        return
    if sheet.study.closed_at:
        raise InputError("This study has closed, so its scores can no longer be corrected.")
    if is_outdated(version, sheet.version):
        raise ConflictError(
            "This sheet was given other scores while your page was open.", version=sheet.version
        )
    sheet.replaced_scores.append(stored)
    sheet.submitted_at = timezone.now()
    sheet.save(update_fields=["replaced_scores", "submitted_at"])
    sheet.ratings.all().delete()
    _store(sheet, scores)


def _store(sheet: Sheet, scores: Mapping[str, Any]) -> None:
    Rating.objects.bulk_create(Rating.of(sheet, item, scores[key]) for key, item in sheet.order)
