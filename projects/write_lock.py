"""Shares SQLite's one write lock between long work and people's requests.

SQLite keeps no queue for it: whoever waits has to find it free, and looks every 0.1 s. So long work
writes in short transactions, and pauses between them while the site is in use.
"""

import time
from contextlib import suppress
from pathlib import Path

from django.db import connection

from earmark.runtime.folders import cache_folder

PAUSE_SECONDS = 0.11
IN_USE_SECONDS = 30


def announce_write() -> None:
    """Records that a request is about to write, so that long work pauses for requests."""
    if connection.vendor == "sqlite":
        with suppress(OSError):  # If the disk is full, the write itself will say so.
            _last_request().touch()


def let_others_write() -> None:
    """Sleeps briefly if a request has written lately. Call between transactions of long work."""
    if is_site_in_use():
        time.sleep(PAUSE_SECONDS)


def is_site_in_use() -> bool:
    """Whether a request has written lately."""
    with suppress(FileNotFoundError):
        return time.time() - _last_request().stat().st_mtime < IN_USE_SECONDS
    return False


def _last_request() -> Path:
    return cache_folder("locks") / "last-request"
