"""The last step of a restore, which puts its files and its secret key in place.

The transaction that replaces the tables also records that this step is due, so it can be repeated
after a crash. The record is a plain table, since the schema may be that of any earlier release.
"""

from typing import Any

from django.core.files.storage import default_storage
from django.db import connection

from projects.files import remove_folder
from webapp.data_files import save_secret_key

STAGING = "restoring"  # The folder in storage that holds the archive's files until then.
_TABLE = "earmark_pending_swap"


def record_swap(secret_key: str, *, has_files: bool) -> None:
    with connection.cursor() as cursor:
        cursor.execute(f"CREATE TABLE {_TABLE} (secret_key TEXT, has_files BOOLEAN)")
        cursor.execute(f"INSERT INTO {_TABLE} VALUES (%s, %s)", [secret_key, has_files])


def is_swap_pending() -> bool:
    return _TABLE in connection.introspection.table_names()


def swap() -> None:
    with connection.cursor() as cursor:
        cursor.execute(f"SELECT secret_key, has_files FROM {_TABLE}")
        secret_key, has_files = cursor.fetchone()
        if has_files:
            storage: Any = default_storage
            storage.replace_folder("projects", f"{STAGING}/projects")
        save_secret_key(secret_key)
        cursor.execute(f"DROP TABLE {_TABLE}")
    remove_folder(STAGING)
