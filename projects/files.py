"""Moves files between this machine and storage, which may be a folder or a bucket."""

import functools
import os
import shutil
import tempfile
import uuid
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path, PurePosixPath
from typing import IO

from django.core.files import File
from django.core.files.storage import FileSystemStorage, default_storage
from filelock import FileLock, Timeout

from earmark.runtime.folders import cache_folder


class WholeFileStorage(FileSystemStorage):
    """Like a bucket: a file appears whole or not at all, and replaces one of the same name."""

    def get_available_name(self, name: str, max_length: int | None = None) -> str:
        return name

    def read_range(self, name: str, start: int, length: int) -> tuple[bytes, int]:
        """The bytes, and the whole file's size."""
        with self.open(name) as stored:
            stored.seek(min(start, stored.size))
            return stored.read(length), stored.size

    def replace_folder(self, name: str, replacement: str) -> None:
        """Moves `replacement` to `name`. Safe to repeat. The caller removes the `.old` folder."""
        folder, new = Path(self.path(name)), Path(self.path(replacement))
        old = new.with_suffix(".old")
        if not old.exists():
            folder.mkdir(parents=True, exist_ok=True)
            new.mkdir(parents=True, exist_ok=True)
            folder.rename(old)
        if new.exists():
            new.rename(folder)

    def _save(self, name: str, content: File) -> str:
        path = Path(self.path(name))
        path.parent.mkdir(parents=True, exist_ok=True)
        partial = path.with_name(f"{uuid.uuid4().hex}.partial")
        try:
            with partial.open("wb") as stream:
                stream.writelines(content.chunks())
                stream.flush()
                os.fsync(stream.fileno())
            partial.replace(path)
        finally:
            partial.unlink(missing_ok=True)
        return name


@contextmanager
def scratch_folder() -> Iterator[Path]:
    with tempfile.TemporaryDirectory() as folder:
        yield Path(folder)


@functools.cache
def process_scratch_folder() -> tuple[Path, FileLock]:
    """A folder for this process's temporary files, and the lock that it holds until it ends."""
    folder = cache_folder("scratch") / uuid.uuid4().hex[:12]
    lock = FileLock(folder.with_suffix(".lock"), thread_local=False)
    lock.acquire()
    folder.mkdir()
    return folder, lock


def remove_abandoned_scratch() -> None:
    """Removes the temporary files of processes that have ended, however they did."""
    for path in cache_folder("scratch").iterdir():
        if path.suffix == ".lock" or path.name.startswith("job-"):
            continue
        lock = path.with_suffix(".lock")
        with suppress(Timeout, OSError):
            with FileLock(lock, timeout=0):
                shutil.rmtree(path) if path.is_dir() else path.unlink(missing_ok=True)
            lock.unlink()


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
