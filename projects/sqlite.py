"""What SQLite needs and PostgreSQL does not: sharing its write lock, and erasing deleted text.

SQLite keeps no queue for its one write lock: whoever waits has to find it free, and looks every
0.1 s. So long work writes in short transactions, and pauses between them while the site is in use.

`secure_delete` overwrites a deleted row, but older copies of it stay in the write-ahead log and in
the unused parts of pages. Only rewriting the database removes them all.
"""

import logging
import time
from contextlib import suppress
from pathlib import Path

from django.db import OperationalError, connection

from earmark.runtime.folders import cache_folder
from projects.models import Job

logger = logging.getLogger(__name__)

IN_USE_SECONDS = 30
READER_WAIT_MS = 2000  # Writers wait meanwhile, and a backup may go on reading for hours.


def announce_write() -> None:
    """Records that a request is about to write, so that long work pauses for requests."""
    if connection.vendor == "sqlite":
        with suppress(OSError):  # If the disk is full, the write itself will say so.
            _marker("last-request").touch()


def is_site_in_use() -> bool:
    """Whether a request has written lately."""
    with suppress(FileNotFoundError):
        return time.time() - _marker("last-request").stat().st_mtime < IN_USE_SECONDS
    return False


def compact() -> None:
    """Rewrites the database, while writers wait. If others are in the way, that happens later."""
    if connection.vendor != "sqlite":
        return
    _marker("compaction-requested").unlink(missing_ok=True)
    try:
        if _empty_log():
            connection.cursor().execute("VACUUM")
            if _empty_log():
                return
        request_compaction()
    except OperationalError as error:  # It needs twice the database's size on the disk.
        logger.warning("Deleted text may remain in the database's files: %s", error)
        if "locked" in str(error):
            request_compaction()


def request_compaction() -> None:
    """Has a worker compact the database once nothing else needs it."""
    if connection.vendor == "sqlite":
        _marker("compaction-requested").touch()


def compact_if_requested() -> None:
    running = Job.objects.filter(state=Job.State.RUNNING)
    if _marker("compaction-requested").exists() and not is_site_in_use() and not running.exists():
        compact()


def _empty_log() -> bool:
    with connection.cursor() as cursor:
        (usual_wait,) = cursor.execute("PRAGMA busy_timeout").fetchone()
        cursor.execute(f"PRAGMA busy_timeout={READER_WAIT_MS}")
        try:
            is_blocked, *_ = cursor.execute("PRAGMA wal_checkpoint(TRUNCATE)").fetchone()
        finally:
            cursor.execute(f"PRAGMA busy_timeout={usual_wait}")
    return not is_blocked


def _marker(name: str) -> Path:
    """An empty file through which this machine's processes tell each other of an event."""
    return cache_folder("locks") / name
