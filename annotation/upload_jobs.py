"""Keeps the reading of uploaded tables out of the web process, unless they are small.

Reading takes time and memory in proportion to the file and to the project. So a job does it, and
the request waits for the job: whoever uploads gets the same answer either way.
"""

import time
import uuid
import zipfile
import zlib
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from datetime import timedelta
from pathlib import Path
from typing import Any, cast

from django.core.files import File
from django.core.files.storage import default_storage
from django.utils import timezone
from django.utils.module_loading import import_string

from earmark.errors import InputError
from earmark.files.choosing import AmbiguousFileError
from earmark.files.opening import PARQUET_START, open_bytes
from earmark.messages import phrase
from earmark.progress import Progress
from earmark.runtime.processes import fewer_garbage_collections
from projects.errors import BusyError, explain
from projects.files import scratch_folder, store
from projects.jobs.kinds import JOB_KINDS, JobKind
from projects.models import Job, Member, Project, Role

# The web process itself reads a file of this size, unpacked, for a project of this many clips.
SMALL_BYTES, SMALL_CLIPS = 200_000, 20_000
LONGEST_WAIT = timedelta(seconds=45)  # For a worker. Proxies usually give up after a minute.
POLL_SECONDS = 0.2


class UploadRefusedError(InputError):
    """The reader's own error, as it was worded. `question` has what a column chooser shows."""

    def __init__(self, cause: str, question: dict[str, Any] | None = None) -> None:
        super().__init__("%(cause)s", cause=cause)
        self.question = question


@dataclass(frozen=True, kw_only=True)
class UploadKind(JobKind):
    """`reader` is the dotted path of `function(*, actor, file, **options) -> JSON result`."""

    reader: str
    work: str = "annotation.upload_jobs.read_stored"

    def read(self, actor: Member, file: File, **options: Any) -> dict[str, Any]:
        """The reader's result, from here or from a job. `options` are JSON values."""
        actor.require(Role.ADMIN)
        if _is_small(file, actor.project):
            return self.read_here(actor, file, options)
        stored = store(f"{waiting_folder(actor.project)}/{uuid.uuid4().hex}", file)
        try:
            given: dict[str, Any] = {"file": stored, "file_name": file.name, "options": options}
            return _result_of(self.start(actor, subject=(file.name or "")[:200], **given))
        finally:
            default_storage.delete(stored)

    def read_here(self, actor: Member, file: File, options: dict[str, Any]) -> dict[str, Any]:
        try:
            return dict(import_string(self.reader)(actor=actor, file=file, **options))
        except AmbiguousFileError as error:
            raise UploadRefusedError(explain(error), chooser_content(error)) from None


def chooser_content(question: AmbiguousFileError) -> dict[str, Any]:
    """What a column chooser shows of a question, as JSON values."""
    return {
        "columns": [column._asdict() for column in question.columns],
        "doubts": [vars(doubt) | {"text": explain(doubt.text)} for doubt in question.doubts],
    }


@fewer_garbage_collections()
def read_stored(job: Job, progress: Progress) -> dict[str, Any]:
    kind, given = cast(UploadKind, JOB_KINDS[job.kind]), job.arguments
    if not default_storage.exists(given["file"]):
        raise InputError("%(name)s is no longer here. Upload it again.", name=given["file_name"])
    try:
        with default_storage.open(given["file"]) as content:
            return kind.read_here(job.actor, File(content, given["file_name"]), given["options"])
    except UploadRefusedError as error:
        Job.objects.filter(pk=job.pk).update(result={"question": error.question})
        raise


def waiting_folder(project: Project) -> str:
    """Where an upload lies in storage while it waits for a job, or for an admin's answer."""
    return f"{project.folder}/waiting"


@contextmanager
def local_upload(file: File) -> Iterator[Path]:
    """A path to read an upload from, valid inside the block."""
    with scratch_folder() as folder:
        with (folder / "upload").open("wb") as copy:
            copy.writelines(file.chunks())
        yield folder / "upload"


def _is_small(file: File, project: Project) -> bool:
    if file.size > SMALL_BYTES or project.clips.all()[SMALL_CLIPS:].exists():
        return False
    with local_upload(file) as path:
        try:
            if zipfile.is_zipfile(path):
                with zipfile.ZipFile(path) as workbook:
                    return sum(part.file_size for part in workbook.infolist()) <= SMALL_BYTES
            with open_bytes(path) as stream:
                start = stream.read(SMALL_BYTES + 1)
        except (OSError, EOFError, zlib.error, zipfile.BadZipFile):
            return True  # The reader meets the damage as soon, and says what it is.
    return len(start) <= SMALL_BYTES and not start.startswith(PARQUET_START)


def _result_of(job: Job) -> dict[str, Any]:
    """Waits until the job ends. It is cancelled if no worker takes it, or goes on with it."""
    heard_at = timezone.now()
    while not job.is_finished:
        if job.state == Job.State.RUNNING:
            heard_at = job.heard_at
        unchanged = Job.objects.filter(pk=job.pk, state=job.state)
        if timezone.now() - heard_at > LONGEST_WAIT and unchanged.update(
            state=Job.State.CANCELLED, finished_at=timezone.now()
        ):
            text = phrase("No worker was free to read %(name)s. Try again in a moment.")
            raise BusyError(text, name=job.subject)
        time.sleep(POLL_SECONDS)
        job.refresh_from_db()
    if job.state != Job.State.DONE:
        question = (job.result or {}).get("question")
        raise UploadRefusedError(job.error or str(job.get_state_display()), question)
    return dict(job.result)
