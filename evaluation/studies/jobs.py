from typing import Any

from django.db import transaction
from django.utils.translation import gettext_noop

from earmark.errors import InputError
from evaluation.models import Study
from evaluation.studies.progress import counted_sheets
from projects.jobs.kinds import JobKind
from projects.models import Job, Member, Role

ANALYSIS = JobKind(
    "study", gettext_noop("Analysis of a study"), "evaluation.studies.analysing.run_analysis"
)


@transaction.atomic
def start_analysis(*, actor: Member, study: Study, with_metrics: bool = True) -> Job:
    """Queues the study's analysis, or returns the job that is already queued for it.

    A planned look goes without the metrics, which are slow.
    """
    actor.require(Role.ADMIN)
    if not counted_sheets(study).exists():
        raise InputError("No sheet has been submitted yet, so there is nothing to analyse.")
    arguments: dict[str, Any] = {"study": study.pk, "with_metrics": with_metrics}
    waiting = actor.project.jobs.filter(
        kind=ANALYSIS.name,
        state=Job.State.QUEUED,
        **{f"arguments__{key}": value for key, value in arguments.items()},
    )
    study.job = waiting.first() or ANALYSIS.start(
        actor, subject=study.name, page=study.get_absolute_url(), **arguments
    )
    study.save(update_fields=["job"])
    return study.job
