"""Erases deleted text from SQLite's files, without keeping anyone waiting.

`secure_delete` overwrites a deleted row, but older copies of it stay in the write-ahead log and in
the unused parts of pages. Only rewriting the database removes them all. That needs the write lock
throughout, so it is given up as soon as someone else wants to write, and is tried again later.
"""

import logging
import os
import sqlite3
import time
from contextlib import closing, suppress
from pathlib import Path

from django.db import OperationalError, connection, transaction
from filelock import FileLock, Timeout

from earmark.runtime.folders import cache_folder
from projects.files import scratch_folder
from projects.transactions import is_anyone_waiting

logger = logging.getLogger(__name__)

RETRY_SECONDS = 60
READER_WAIT_SECONDS = 2  # A backup may go on reading for hours.
SMALL_BYTES = 200_000_000  # So much is rewritten in a few seconds, which a request can wait for.
PAGES_AT_ONCE = 2000


class _InterruptedError(Exception):
    """Someone else needs the database."""


def request_compaction() -> None:
    """Has a worker rewrite the database."""
    if connection.vendor == "sqlite":
        _marker("compaction-requested").touch()


def try_compacting() -> None:
    """Like `request_compaction`, but tries at once if the database is small."""
    request_compaction()
    if connection.vendor == "sqlite" and _database().stat().st_size < SMALL_BYTES:
        _compact()


def compact_if_requested() -> None:
    with suppress(FileNotFoundError):
        if time.time() - _marker("compaction-interrupted").stat().st_mtime < RETRY_SECONDS:
            return
    if _marker("compaction-requested").exists():
        _compact()


def compaction_lock() -> FileLock:
    """Held during a rewrite. A write that can wait takes it, so as not to interrupt one."""
    return FileLock(_marker("compaction.lock"))


def _compact() -> None:
    request = _marker("compaction-requested")
    with suppress(Timeout, FileNotFoundError), compaction_lock().acquire(timeout=1):
        requested_at = request.stat().st_mtime_ns
        try:
            _empty_log()
            _rewrite()
            _empty_log()
        except (_InterruptedError, sqlite3.Error, OperationalError, OSError) as error:
            if not isinstance(error, _InterruptedError):  # Such as a full disk.
                logger.warning("Deleted text may remain in the database's files: %s", error)
            _marker("compaction-interrupted").touch()
        else:
            if request.stat().st_mtime_ns == requested_at:
                request.unlink()


def _rewrite() -> None:
    """Does what `VACUUM` does, in two steps. Its own second step cannot be interrupted."""
    with scratch_folder() as folder, closing(sqlite3.connect(_database())) as reader:
        with transaction.atomic():
            _write_compact_copy(reader, folder / "compact.db")
            version = _pragma(reader, "data_version")

        def check(status: int, remaining: int, total: int) -> None:
            if status == sqlite3.SQLITE_DONE:
                return
            # The lock was free between the steps, and the copy lacks whatever was written then.
            is_outdated = _pragma(reader, "data_version") != version
            if status != sqlite3.SQLITE_OK or is_outdated or is_anyone_waiting():
                raise _InterruptedError
            with Path(f"{_database()}-wal").open("r+b") as log:
                os.fsync(log.fileno())  # Or the commit would have to write it all.

        with closing(sqlite3.connect(folder / "compact.db")) as copy:
            # Never all pages at once, so that there is a check before the commit.
            pages = min(PAGES_AT_ONCE, _pragma(copy, "page_count") // 2)
            copy.backup(connection.connection, pages=pages, progress=check)


def _write_compact_copy(reader: sqlite3.Connection, path: Path) -> None:
    reader.execute("PRAGMA synchronous=OFF")
    reader.set_progress_handler(is_anyone_waiting, 20_000)
    try:
        reader.execute("VACUUM INTO ?", [str(path)])
    except sqlite3.OperationalError as error:
        if error.sqlite_errorcode == sqlite3.SQLITE_INTERRUPT:
            raise _InterruptedError from error
        raise
    reader.set_progress_handler(None, 0)


def _empty_log() -> None:
    """Copies the log into the database, which holds up no one, and only then truncates it."""
    until = time.monotonic() + READER_WAIT_SECONDS
    with connection.cursor() as cursor:
        while True:
            is_busy, pages, copied = cursor.execute("PRAGMA wal_checkpoint(PASSIVE)").fetchone()
            if not is_busy and pages == copied:
                is_busy, *_ = cursor.execute("PRAGMA wal_checkpoint(TRUNCATE)").fetchone()
                if not is_busy:
                    return
            if time.monotonic() > until:
                raise _InterruptedError
            time.sleep(0.02)


def _pragma(database: sqlite3.Connection, name: str) -> int:
    return database.execute(f"PRAGMA {name}").fetchall()[0][0]


def _database() -> Path:
    return Path(connection.settings_dict["NAME"])


def _marker(name: str) -> Path:
    """An empty file through which this machine's processes tell each other of an event."""
    return cache_folder("locks") / name
