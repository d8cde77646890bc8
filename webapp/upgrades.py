"""Brings the database up to this release, after completing any restore that was cut short."""

from collections.abc import Iterator
from contextlib import contextmanager

import click
from django.core.management import call_command
from django.db import connection
from filelock import FileLock

from earmark.runtime.folders import cache_folder
from webapp.backups.swapping import is_swap_pending, swap
from webapp.backups.tables import applied_migrations, known_migrations, refuse_newer
from webapp.backups.writing import write_safety_copy

_LOCK_NUMBER = 0xEA12  # Any number that nothing else in the database locks.


def upgrade() -> None:
    if applied_migrations() == known_migrations() and not is_swap_pending():
        return
    with _migration_lock():
        if is_restored := is_swap_pending():
            swap()
        applied = applied_migrations()
        refuse_newer(applied, "The database")
        if applied == known_migrations():
            return
        if applied and not is_restored and connection.vendor == "sqlite":
            # Migrations leave stored files alone, and those may take hours to copy.
            path = write_safety_copy("upgrade", with_files=False)
            click.echo(f"Upgrading the database. Its backup is {path}.", err=True)
        call_command("migrate", verbosity=0, skip_checks=True)


@contextmanager
def _migration_lock() -> Iterator[None]:
    """A lock across processes and machines, since a server and its workers may start at once."""
    if connection.vendor == "sqlite":
        with FileLock(cache_folder("locks") / "migrate"):
            yield
        return
    with connection.cursor() as cursor:
        cursor.execute("SELECT pg_advisory_lock(%s)", [_LOCK_NUMBER])
    try:
        yield
    finally:
        connection.close()  # The lock goes with the connection.
