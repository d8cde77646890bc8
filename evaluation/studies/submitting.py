"""Submitting, correcting and skipping a sheet."""

from collections.abc import Mapping
from typing import Any

from django.core.exceptions import PermissionDenied
from django.db import transaction
from django.utils import timezone

from annotation.rating.flags import flag_clip
from annotation.rating.skipping import record_skip
from earmark.errors import InputError
from evaluation.models import Rating, Sheet, Study
from evaluation.studies.jobs import start_analysis
from evaluation.studies.kinds import kind_of
from evaluation.studies.progress import is_complete
from evaluation.studies.shown_text import shown_texts
from evaluation.studies.stopping import is_look_due, was_stopped
from projects.models import Member, Role
from projects.versions import ConflictError, is_outdated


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
        sheet.release(Sheet.State.EXPIRED)
        sheet.slot = None
    elif sheet.slot is None and sheet.kind == Sheet.Kind.ORDINARY:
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
    sheet.release(Sheet.State.SKIPPED)
    if flag:
        flag_clip(actor=actor, clip=sheet.study_clip.clip, reason=flag, note=note)
    record_skip(actor, actor.sheets.all(), clip_field="study_clip__clip")


def _lock(actor: Member, sheet: Sheet) -> None:
    """Checks that the sheet is the actor's, locks it and its study, and reloads their state."""
    actor.require(Role.EVALUATOR)
    if sheet.evaluator_id != actor.pk:
        raise PermissionDenied
    actor.lock()
    sheet.study.lock()
    # Someone else may be expiring it just now; reading for update waits for that.
    current = Sheet.objects.select_for_update()
    sheet.refresh_from_db(
        fields=["state", "slot", "replaced_scores", "submitted_at"], from_queryset=current
    )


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
