from annotation.models import Export
from projects.deletion import delete
from projects.jobs.kinds import cancel_job
from projects.models import Member


def delete_export(*, actor: Member, export: Export) -> None:
    if export.job:
        cancel_job(actor=actor, job=export.job)
    delete(actor, export, name=str(export))
