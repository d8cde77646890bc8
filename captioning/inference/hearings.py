"""Giving a model a recording, and taking its captions away."""

from pathlib import PurePath

from django.core.files.uploadedfile import UploadedFile
from django.db import transaction
from django.db.models import QuerySet
from django.http import FileResponse, Http404

from captioning.inference.jobs import CAPTION
from captioning.models import Hearing, Run
from ml.captioners.cues import SUBTITLES, WINDOW_COLUMNS, check_window, window_row
from ml.errors import InputError
from ml.spreadsheets import DCASE_ENCODING
from projects.deletion import delete
from projects.downloads import csv_download, download
from projects.files import scratch_folder, store
from projects.jobs.kinds import cancel_job
from projects.models import Member, Project, Role


def usable_runs(project: Project) -> QuerySet[Run]:
    return project.runs.filter(provenance__isnull=False)


def hearings_of(project: Project) -> QuerySet[Hearing]:
    return Hearing.objects.filter(run__project=project).select_related("run__project", "job")


def start_hearing(
    *, actor: Member, run: Run, recording: UploadedFile, window: float | None = None
) -> Hearing:
    """One caption for the recording, or one for every `window` seconds of it."""
    from ml.audio import open_media  # FFmpeg takes 17 MB, which an idle server should not hold.

    actor.require(Role.ADMIN)
    if not run.has_model:
        raise InputError("This run has no model yet.")
    if window is not None:
        check_window(window)
    name = (recording.name or "").replace("\0", "")
    with scratch_folder() as scratch:
        path = scratch / "recording"
        with path.open("wb") as file:
            file.writelines(recording.chunks())
        with open_media(path, name):
            pass  # What has no sound is refused now, not by the job.
        hearing = run.hearings.create(name=name, window=window)
        try:
            store(hearing.original, path)  # Slow, so outside any transaction.
        except BaseException:
            hearing.delete()
            raise
    with transaction.atomic():
        page = hearing.get_absolute_url()
        hearing.job = CAPTION.start(actor, subject=name, page=page, hearing=hearing.pk)
        hearing.save(update_fields=["job"])
    return hearing


@transaction.atomic
def delete_hearing(*, actor: Member, hearing: Hearing) -> None:
    if hearing.job:
        cancel_job(actor=actor, job=hearing.job)
    delete(actor, hearing, name=hearing.name)


def captions_file(hearing: Hearing, suffix: str) -> FileResponse:
    if hearing.captions is None or suffix not in ("csv", *SUBTITLES):
        raise Http404
    name = f"{PurePath(hearing.name).stem}.{suffix}"
    if suffix == "csv":
        rows = [window_row(hearing.name, cue) for cue in hearing.cues]
        return csv_download(name, WINDOW_COLUMNS, rows, DCASE_ENCODING)
    return download(name, SUBTITLES[suffix](hearing.cues))
