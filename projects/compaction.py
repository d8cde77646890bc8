"""Removes deleted text from SQLite's files.

`secure_delete` overwrites a deleted row, but older copies of it stay in the write-ahead log and in
the unused parts of pages. Only rewriting the database removes them all. PostgreSQL is left to its
own vacuum.
"""

import logging
from pathlib import Path

from django.db import OperationalError, connection

from earmark.runtime.folders import cache_folder
from projects.models import Job
from projects.write_lock import is_site_in_use

logger = logging.getLogger(__name__)

READER_WAIT_MS = 2000  # Writers wait meanwhile, and a backup may go on reading for hours.


def compact() -> None:
    """Rewrites the database, while writers wait. If a reader is in the way, that happens later."""
    if connection.vendor != "sqlite":
        return
    _request_file().unlink(missing_ok=True)
    try:
        if _empty_log():
            connection.cursor().execute("VACUUM")
            if _empty_log():
                return
        request_compaction()
    except OperationalError as error:  # It needs twice the database's size on the disk.
        logger.warning("Deleted text may remain in the database's files: %s", error)


def request_compaction() -> None:
    """Has a worker compact the database once nothing else needs it."""
    if connection.vendor == "sqlite":
        _request_file().touch()


def compact_if_requested() -> None:
    running = Job.objects.filter(state=Job.State.RUNNING)
    if _request_file().exists() and not is_site_in_use() and not running.exists():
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


def _request_file() -> Path:
    return cache_folder("locks") / "compaction-requested"
