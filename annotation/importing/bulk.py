"""Writes many rows with one prepared statement.

Django's `bulk_create` and `bulk_update` build SQL for every value. That was two fifths of a large
import's time, all of it spent holding the lock that raters wait for.
"""

import os
import time
from collections.abc import Iterator, Sequence
from typing import Any

from django.db import connections, models, router

_PLAIN = frozenset([str, int, float, bool, type(None)])


def insert_rows(rows: Sequence[models.Model]) -> None:
    """The rows do not learn their ids."""
    if rows:
        fields = [field for field in rows[0]._meta.concrete_fields if not field.primary_key]
        columns = ", ".join(f'"{field.column}"' for field in fields)
        places = ", ".join(["%s"] * len(fields))
        _execute(
            f'INSERT INTO "{rows[0]._meta.db_table}" ({columns}) VALUES ({places})', rows, fields
        )


def update_rows(rows: Sequence[models.Model], names: Sequence[str]) -> None:
    if rows:
        meta = rows[0]._meta
        fields = [field for field in meta.concrete_fields if field.attname in names]
        settings = ", ".join(f'"{field.column}" = %s' for field in fields)
        _execute(
            f'UPDATE "{meta.db_table}" SET {settings} WHERE "id" = %s', rows, [*fields, meta.pk]
        )


def let_others_write() -> None:
    """Between transactions. SQLite keeps no queue for its lock: whoever waits has to find it free.

    Only workers pause, since a command's user is waiting too, and seldom beside raters.
    """
    if os.environ.get("EARMARK_IN_WORKER") and connections["default"].vendor == "sqlite":
        time.sleep(0.06)


def _execute(sql: str, rows: Sequence[models.Model], fields: Sequence[Any]) -> None:
    connection = connections[router.db_for_write(type(rows[0]))]

    def column(field: Any) -> Iterator[Any]:
        is_json = isinstance(field, models.JSONField)
        for row in rows:
            value = field.pre_save(row, row.pk is None)
            is_ready = value is None if is_json else type(value) in _PLAIN
            yield value if is_ready else field.get_db_prep_save(value, connection)

    with connection.cursor() as cursor:
        cursor.executemany(sql, list(zip(*map(column, fields), strict=True)))
