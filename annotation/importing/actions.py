"""What an admin can do with an import. Pages, the API and the command all come through here."""

import hashlib
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import IO, Any

from django.db import transaction

from annotation.importing.given_files import check_size, safe_parts
from annotation.importing.jobs import IMPORT, PREVIEW, UNDO
from annotation.importing.undoing import check_undoable
from annotation.models import Import
from earmark.errors import InputError
from earmark.files.grids import UNSTORABLE
from earmark.files.opening import check_encoding
from earmark.files.values import usual_code
from projects.deletion import delete
from projects.files import store
from projects.jobs.kinds import JobKind, cancel_job
from projects.models import Job, Member, Role

OPTIONS = ("language", "split", "scene", "encoding", "cut", "times", "columns", "where", "left_out")
SHORTEST_CUT, LONGEST_CUT = 1, 3600


def unsaved_import(*, actor: Member, **options: Any) -> Import:
    """A validated `Import` that is not saved."""
    actor.require(Role.ADMIN)
    return _with_options(Import(project=actor.project, created_by=actor.stored), options)


def create_import(*, actor: Member, **options: Any) -> Import:
    batch = unsaved_import(actor=actor, **options)
    batch.save()
    return batch


def add_file(*, actor: Member, batch: Import, path: str, content: IO[bytes], size: int) -> None:
    """Stores an upload. The same file again changes nothing; another of that name is kept too."""
    _require_unstarted(actor, batch)
    path = "/".join(safe_parts(path))
    check_size(path, size)
    digest = hashlib.sha256()
    while block := content.read(2**20):
        digest.update(block)
    content.seek(0)
    stored = store(f"{batch.folder}/uploads/{digest.hexdigest()}", content)
    with transaction.atomic():
        batch.uploads.get_or_create(path=path, stored=stored, size=size)
        Import.objects.filter(pk=batch.pk).update(summary=None)


def set_options(*, actor: Member, batch: Import, **options: Any) -> None:
    _require_unstarted(actor, batch)
    earlier = [getattr(batch, key) for key in OPTIONS]
    _with_options(batch, options)
    if earlier != [getattr(batch, key) for key in OPTIONS]:
        batch.summary = None  # It was a preview of other choices.
        batch.save(update_fields=[*OPTIONS, "summary"])


def preview_import(*, actor: Member, batch: Import) -> Job:
    return _start(PREVIEW, actor, batch, Import.State.DRAFT)


def start_import(*, actor: Member, batch: Import) -> Job:
    return _start(IMPORT, actor, batch, Import.State.STARTED)


def undo_import(*, actor: Member, batch: Import) -> Job:
    actor.require(Role.ADMIN)
    batch.refresh_from_db()
    _require_idle(batch)
    check_undoable(batch)  # Too slow for the transaction, and the job checks again.
    with transaction.atomic():
        batch.refresh_from_db(from_queryset=Import.objects.select_for_update(no_key=True))
        _require_idle(batch)
        return _run(UNDO, actor, batch)


def _require_idle(batch: Import) -> None:
    if batch.state in (Import.State.DRAFT, Import.State.UNDONE):
        raise InputError("This import has added nothing that could be undone.")
    if batch.is_busy:
        raise InputError("This import is still running. Wait for it, or cancel it first.")


def discard_import(*, actor: Member, batch: Import) -> None:
    actor.require(Role.ADMIN)
    if batch.state not in (Import.State.DRAFT, Import.State.UNDONE):
        raise InputError("Undo this import before you remove it.")
    if batch.job:
        cancel_job(actor=actor, job=batch.job)
    delete(actor, batch, name=str(batch))


def unanswered(batch: Import) -> InputError:
    return InputError(
        "Nothing was imported, because a file needs an answer first. %(question)s",
        question=batch.questions[0],
    )


def title_for(paths: Sequence[str | Path]) -> str:
    names = list(dict.fromkeys(map(str, paths)))
    return ", ".join(names[:3])[:190] + (f" +{len(names) - 3}" if len(names) > 3 else "")


@transaction.atomic
def _start(kind: JobKind, actor: Member, batch: Import, state: Import.State) -> Job:
    batch.refresh_from_db(from_queryset=Import.objects.select_for_update(no_key=True))
    _require_unstarted(actor, batch)
    paths = batch.uploads.order_by("path").values_list("path", flat=True)
    if not paths:
        raise InputError("Add some files first.")
    if kind == IMPORT and batch.questions:
        raise unanswered(batch)
    if batch.job:
        cancel_job(actor=actor, job=batch.job)  # A preview of earlier choices.
    batch.title = title_for([path.partition("/")[0] for path in paths])
    batch.state, batch.summary = state, None
    batch.save(update_fields=["title", "state", "summary"])
    return _run(kind, actor, batch)


def _run(kind: JobKind, actor: Member, batch: Import) -> Job:
    batch.job = kind.start(actor, subject=str(batch), page=batch.get_absolute_url(), batch=batch.pk)
    batch.save(update_fields=["job"])
    return batch.job


def _require_unstarted(actor: Member, batch: Import) -> None:
    actor.require(Role.ADMIN)
    if batch.state != Import.State.DRAFT:
        raise InputError("This import has already been started. Begin a new one.")


def _with_options(batch: Import, options: dict[str, Any]) -> Import:
    for key, value in options.items():
        setattr(batch, key, value)
    if batch.cut is not None and not SHORTEST_CUT <= batch.cut <= LONGEST_CUT:
        raise InputError(
            "Clips can be cut at %(least)s to %(most)s seconds.",
            least=SHORTEST_CUT,
            most=LONGEST_CUT,
        )
    texts = [batch.columns, batch.where, batch.left_out]
    if any(map(UNSTORABLE.search, _texts_in(texts))):
        raise InputError("A heading or a file's name has a damaged character.")
    batch.language = usual_code(batch.language, [batch.project.language])
    if batch.encoding:
        check_encoding(batch.encoding)
    batch.clean_fields()
    return batch


def _texts_in(value: Any) -> Iterator[str]:
    """Every key and value in nested dictionaries and lists."""
    if isinstance(value, str):
        yield value
    else:
        for item in value.items() if isinstance(value, dict) else value:
            yield from _texts_in(item)
