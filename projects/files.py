"""Moves files between this machine and storage, which may be a folder or a bucket."""

import shutil
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path, PurePosixPath
from typing import IO

from django.core.files import File
from django.core.files.storage import FileSystemStorage, default_storage

from earmark.runtime.folders import cache_folder


@contextmanager
def scratch_folder() -> Iterator[Path]:
    with tempfile.TemporaryDirectory() as folder:
        yield Path(folder)


def job_scratch_folder(job_id: int) -> Path:
    """Where a job's process keeps its temporary files: one that is killed cannot tidy up."""
    return cache_folder("scratch") / f"job-{job_id}"


def store(name: str, content: Path | IO[bytes]) -> str:
    """Saves under exactly `name`, replacing whole whatever was there."""
    if isinstance(content, Path):
        with content.open("rb") as stream:
            return store(name, stream)
    return default_storage.save(name, File(content))


@contextmanager
def local_copy(name: str) -> Iterator[Path]:
    """A path to read a stored file from, valid inside the block."""
    if isinstance(default_storage, FileSystemStorage):
        yield Path(default_storage.path(name))
        return
    with scratch_folder() as folder:
        path = folder / PurePosixPath(name).name
        with default_storage.open(name) as stored, path.open("wb") as copy:
            shutil.copyfileobj(stored, copy)
        yield path


def stored_names(folder: str) -> Iterator[str]:
    """Every file under `folder`, at any depth."""
    try:
        folders, files = default_storage.listdir(folder)
    except FileNotFoundError:
        return
    yield from (str(PurePosixPath(folder, name)) for name in files)
    for name in folders:
        yield from stored_names(str(PurePosixPath(folder, name)))


def remove_folder(folder: str) -> None:
    if isinstance(default_storage, FileSystemStorage):
        with suppress(FileNotFoundError):
            shutil.rmtree(default_storage.path(folder))
        return
    for name in stored_names(folder):
        default_storage.delete(name)
