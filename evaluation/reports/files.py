"""Downloads of a written report's files."""

from django.core.files.storage import default_storage
from django.http import FileResponse
from django.shortcuts import get_object_or_404

from annotation.privacy import check_not_withdrawn
from evaluation.models import Report
from projects.downloads import stored_download
from projects.models import Member

# A report holds its own styles and pictures, which the site's policy would refuse, and no script.
POLICY = "default-src 'none'; style-src 'unsafe-inline'; img-src data:; frame-ancestors 'none'"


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
