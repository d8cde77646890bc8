"""Starts a report, and downloads its files."""

from django.core.files.storage import default_storage
from django.db import transaction
from django.http import FileResponse
from django.shortcuts import get_object_or_404
from django.urls import reverse

from annotation.privacy import check_not_withdrawn
from earmark.errors import InputError
from evaluation.models import Leaderboard, Report, Study
from evaluation.reports.jobs import REPORT
from evaluation.studies.progress import counted_sheets
from projects.downloads import stored_download
from projects.models import Member, Role

# A report holds its own styles and pictures, which the site's policy would refuse, and no script.
POLICY = "default-src 'none'; style-src 'unsafe-inline'; img-src data:; frame-ancestors 'none'"


@transaction.atomic
def start_report(
    *, actor: Member, leaderboard: Leaderboard | None = None, study: Study | None = None
) -> Report:
    """Creates a report and queues the job that writes it, in the active language.

    A leaderboard's has the studies of its systems, and a study's has any scores of theirs.
    """
    actor.require(Role.ADMIN)
    if (leaderboard is None) == (study is None):
        raise InputError("Choose either a leaderboard or a study.")
    if study and not counted_sheets(study).exists():
        raise InputError("No sheet has been submitted yet, so there is nothing to analyse.")
    project, title = actor.project, str(leaderboard or study)
    report = project.reports.create(leaderboard=leaderboard, study=study, title=title)
    page = reverse("reports:list", args=[project.slug])
    report.job = REPORT.start(actor, subject=report.title, page=page, report=report.pk)
    report.save()
    return report


def report_download(actor: Member, pk: int, *, as_attachment: bool) -> FileResponse:
    return FileResponse(
        default_storage.open(_written(actor, pk).page_file),
        as_attachment=as_attachment,
        filename=f"{actor.project.slug}-report-{pk}.html",
        headers={"Content-Security-Policy": POLICY},
    )


def tables_download(actor: Member, pk: int) -> FileResponse:
    return stored_download(f"{actor.project.slug}-tables-{pk}.zip", _written(actor, pk).tables_file)


def _written(actor: Member, pk: int) -> Report:
    report = get_object_or_404(actor.project.reports, pk=pk, written_at__isnull=False)
    check_not_withdrawn(report)
    return report
