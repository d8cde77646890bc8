"""Which studies may give an evaluator a sheet, and what they have to do first."""

from collections.abc import Iterator

from django.urls import reverse
from django.utils.translation import gettext as _

from annotation.headphones.checking import (
    has_failed_headphones,
    has_passed_headphones,
    require_headphones,
)
from evaluation.models import Study
from evaluation.practice.actions import practice_left
from evaluation.recruiting.batches import open_studies_for
from evaluation.studies.progress import abandoned_sheets, clips_left
from projects.errors import StepRequiredError
from projects.models import Member


def studies_ready_for(evaluator: Member) -> Iterator[Study]:
    """The open studies, oldest first. Raises on coming to one that needs a step before it.

    Those who have failed the headphone check still get the studies that do not require it.
    """
    is_barred = False
    for study in open_studies_for(evaluator).defer("analysis").order_by("id"):
        needs_check = study.require_headphones and not has_passed_headphones(evaluator)
        if not (needs_check or practice_left(evaluator, study).exists()):
            yield study
        elif not _has_work(study, evaluator):
            continue
        elif not needs_check:
            raise StepRequiredError(
                _("This study has practice sheets, which come first."),
                page=reverse("practice:practise", args=[evaluator.project.slug, study.pk]),
            )
        elif has_failed_headphones(evaluator):
            is_barred = True
        else:
            require_headphones(evaluator)
    if is_barred:
        require_headphones(evaluator)


def _has_work(study: Study, evaluator: Member) -> bool:
    return clips_left(evaluator, study).exists() or abandoned_sheets(study).exists()
