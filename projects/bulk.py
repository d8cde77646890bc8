"""Writes many rows with one prepared statement.

Django's `bulk_create` and `bulk_update` build SQL for every value. That was two fifths of a large
import's time, all of it spent holding the lock that raters wait for.
"""

from collections.abc import Sequence
from operator import attrgetter
from types import NoneType
from typing import Any

from django.db import connections, models, router
from django.utils import timezone

_PLAIN = frozenset([str, int, float, bool, NoneType])


def insert_rows(rows: Sequence[models.Model]) -> None:
    """Like `bulk_create`, but does not set the primary keys of `rows`."""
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


def _execute(sql: str, rows: Sequence[models.Model], fields: Sequence[Any]) -> None:
    connection = connections[router.db_for_write(type(rows[0]))]

    def column(field: Any) -> list[Any]:
        if getattr(field, "auto_now_add", False):
            return [field.get_db_prep_save(timezone.now(), connection)] * len(rows)
        if type(field).pre_save is models.Field.pre_save:
            values = list(map(attrgetter(field.attname), rows))
        else:
            values = [field.pre_save(row, row._state.adding) for row in rows]
        ready = {NoneType} if isinstance(field, models.JSONField) else _PLAIN
        return [v if type(v) in ready else field.get_db_prep_save(v, connection) for v in values]

    with connection.cursor() as cursor:
        cursor.executemany(sql, list(zip(*map(column, fields), strict=True)))
