"""Lets long work write without holding up anyone else.

SQLite has one write lock and keeps no queue for it: whoever waits has to find it free. So a
connection that is kept waiting says so, by touching a file, and long work writes in short
transactions, between which it pauses for as long as someone waits. PostgreSQL needs no pause.
"""

import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any

from django.db import OperationalError, connection, transaction
from django.db.backends.base.base import BaseDatabaseWrapper

from earmark.runtime.folders import cache_folder

RETRY_MS = 15  # SQLite's own wait, after which a connection says that it waits, and tries again.
STILL_WAITING_SECONDS = 0.06  # Whoever has not said so for this long has got the lock.
LONGEST_PAUSE_SECONDS = 0.4  # Long work must end on a busy site too.
_BUSY = ("SQLITE_BUSY", "SQLITE_BUSY_RECOVERY")


@contextmanager
def short_transaction() -> Iterator[None]:
    """The transaction for one batch of long work. Whoever waits for the lock goes first.

        for batch in batched(rows, 1000):
            with short_transaction():
                insert_rows(batch)

    Keep a batch to about 0.1 s, and prepare it before the block. An outer `atomic` would hold the
    lock throughout, and SQLite refuses to write while an `iterator()` is half read.
    """
    if not connection.in_atomic_block:
        until = time.monotonic() + LONGEST_PAUSE_SECONDS
        while is_anyone_waiting() and time.monotonic() < until:
            time.sleep(RETRY_MS / 1000)
    with transaction.atomic():
        yield


def is_anyone_waiting() -> bool:
    """Whether a connection on this machine is waiting for SQLite's write lock."""
    with suppress(OSError):
        return abs(time.time() - _waiting_marker().stat().st_mtime) < STILL_WAITING_SECONDS
    return False


def announce_waits(connection: BaseDatabaseWrapper, **kwargs: Any) -> None:
    """Receives `connection_created`, and makes a connection to SQLite say when it waits."""
    if connection.vendor == "sqlite":
        connection.connection.execute(f"PRAGMA busy_timeout={RETRY_MS}")
        if _retry_while_locked not in connection.execute_wrappers:
            connection.execute_wrappers.insert(0, _retry_while_locked)


def _retry_while_locked(
    execute: Callable[..., Any], sql: str, params: Any, many: bool, context: dict[str, Any]
) -> Any:
    """Only a `BEGIN`, or a statement outside a transaction, waits: both are safe to repeat."""
    started = time.monotonic()
    while True:
        try:
            return execute(sql, params, many, context)
        except OperationalError as error:
            is_busy = getattr(error.__cause__, "sqlite_errorname", "") in _BUSY
            timeout = context["connection"].settings_dict["OPTIONS"]["timeout"]
            if many or not is_busy or time.monotonic() - started > timeout:
                raise
        with suppress(OSError):  # If the disk is full, the write itself will say so.
            _waiting_marker().touch()


def _waiting_marker() -> Path:
    return cache_folder("locks") / "waiting"
