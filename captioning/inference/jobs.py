"""Starts the captioning of an uploaded recording, and downloads or deletes the result."""

from pathlib import PurePath

from django.core.files.uploadedfile import UploadedFile
from django.db import transaction
from django.db.models import QuerySet
from django.http import FileResponse, Http404
from django.utils.translation import gettext_noop

from captioning.captioners.choices import choose, find_run
from captioning.models import CaptionedRecording
from earmark.files.cues import SUBTITLES, WINDOW_COLUMNS, check_window, window_row
from earmark.tables import DCASE_ENCODING
from projects.deletion import delete
from projects.downloads import csv_download, download
from projects.files import scratch_folder, store
from projects.jobs.kinds import JobKind, cancel_job
from projects.models import Member, Project, Role

CAPTION = JobKind("caption", gettext_noop("Captioning"), "captioning.inference.work.caption")


def recordings_of(project: Project) -> QuerySet[CaptionedRecording]:
    return project.recordings.select_related("run__project", "job")


def caption_recording(
    *,
    actor: Member,
    captioner: str,
    prompt: str = "",
    recording: UploadedFile,
    window: float | None = None,
) -> CaptionedRecording:
    """Stores the recording, and starts a job that captions it whole or every `window` seconds."""
    from earmark.audio.decoding import open_media  # An idle server should not hold FFmpeg.

    actor.require(Role.ADMIN)
    project = actor.project
    run = find_run(project, captioner)
    choice = choose(project, captioner, run.language if run else "", prompt, plain=True)
    if window is not None:
        check_window(window)
    name = (recording.name or "").replace("\0", "")
    with scratch_folder() as scratch:
        path = scratch / "recording"
        with path.open("wb") as file:
            file.writelines(recording.chunks())
        with open_media(path, name):
            pass  # A file without sound is refused now, not by the job.
        captioned = project.recordings.create(
            run=run,
            captioner="" if run else captioner,
            prompt=choice.prompt,
            name=name,
            window=window,
        )
        try:
            store(captioned.original, path)  # Slow, so outside any transaction.
        except BaseException:
            captioned.delete()
            raise
    with transaction.atomic():
        page = captioned.get_absolute_url()
        captioned.job = CAPTION.start(actor, subject=name, page=page, hearing=captioned.pk)
        captioned.save(update_fields=["job"])
    return captioned


@transaction.atomic
def delete_recording(*, actor: Member, captioned: CaptionedRecording) -> None:
    if captioned.job:
        cancel_job(actor=actor, job=captioned.job)
    delete(actor, captioned, name=captioned.name)


def captions_file(captioned: CaptionedRecording, suffix: str) -> FileResponse:
    if captioned.captions is None or suffix not in ("csv", *SUBTITLES):
        raise Http404
    name = f"{PurePath(captioned.name).stem}.{suffix}"
    if suffix == "csv":
        rows = [window_row(captioned.name, cue) for cue in captioned.cues]
        return csv_download(name, WINDOW_COLUMNS, rows, DCASE_ENCODING)
    return download(name, SUBTITLES[suffix](captioned.cues))
