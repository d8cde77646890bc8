"""Writes many rows quickly.

Django builds an object for every row and, in `bulk_create` and `bulk_update`, SQL for every value.
That was more than half of a large import's time, most of it with the lock that raters wait for.
"""

from collections.abc import Callable, Iterable, Sequence
from itertools import chain
from operator import attrgetter
from types import NoneType, SimpleNamespace
from typing import Any, TypeVar

from django.db import DEFAULT_DB_ALIAS, connections, models, router, transaction
from django.db.models.expressions import RawSQL
from django.utils import timezone

from earmark.progress import batched

ROWS_PER_STATEMENT = 500  # SQLite takes 32,766 values in one.
PAGE_CACHE_KB = 200_000  # The index of four million clips' names.
_PLAIN = frozenset([str, int, float, bool, NoneType])
Row = TypeVar("Row", bound=models.Model)


def row_maker(model: type[Row]) -> Callable[..., Row]:
    """Returns a much quicker stand-in for `model(...)`, whose rows are for `insert_rows` alone.

    They have the fields, with `clip_id` for `clip`, and no methods. They share their defaults, so
    a row needs its own list or dict if that is to be changed.
    """
    defaults = {field.attname: field.get_default() for field in model._meta.concrete_fields}
    return type(model.__name__, (SimpleNamespace,), defaults | {"pk": None, "_meta": model._meta})


def enlarge_page_cache() -> None:
    """For this connection. In SQLite's usual 2 MB, a batch writes some pages several times."""
    if (connection := connections[DEFAULT_DB_ALIAS]).vendor == "sqlite":
        connection.cursor().execute(f"PRAGMA cache_size=-{PAGE_CACHE_KB}")


def insert_rows(rows: Sequence[models.Model]) -> None:
    """Like `bulk_create`, but does not set the primary keys of `rows`."""
    for batch in batched(rows, ROWS_PER_STATEMENT):
        _insert(batch)


def _insert(rows: Sequence[models.Model]) -> None:
    """Most columns hold one value in all the rows, which is prepared and sent only once."""
    meta = rows[0]._meta
    connection = connections[router.db_for_write(meta.model)]
    fields = [field for field in meta.concrete_fields if not field.primary_key]
    selected, shared = [], []
    columns: list[Sequence[Any]] = []
    given = set[str]().union(*map(vars, rows))
    for field in fields:
        is_default = field.attname not in given and type(field).pre_save is models.Field.pre_save
        values = _values(field, rows[:1] if is_default else rows, is_new=True)
        if values.count(values[0]) == len(values):
            shared += _prepared(field, values[:1], connection)
            selected.append("%s")
        else:
            columns.append(_prepared(field, values, connection))
            selected.append(f"column{len(columns)}")
    columns = columns or [range(len(rows))]  # `VALUES` cannot be empty.
    names = ", ".join(f'"{field.column}"' for field in fields)
    places = ", ".join([f"({', '.join(['%s'] * len(columns))})"] * len(rows))
    # Or SQLite copies each page that it changes, to undo this one statement. The transaction does.
    verb = "INSERT OR FAIL" if connection.vendor == "sqlite" else "INSERT"
    with transaction.atomic(savepoint=False), connection.cursor() as cursor:
        cursor.execute(
            f'{verb} INTO "{meta.db_table}" ({names}) '
            f"SELECT {', '.join(selected)} FROM (VALUES {places}) AS given",
            [*shared, *chain.from_iterable(zip(*columns, strict=True))],
        )


def id_list(ids: Iterable[int]) -> RawSQL:
    """For `pk__in`, which would check and convert each id several times. It must not be empty."""
    return RawSQL(", ".join([f"{pk:d}" for pk in ids]), ())


def text_list(texts: Sequence[str]) -> RawSQL:
    """As `id_list`, for a column of text."""
    return RawSQL(", ".join(["%s"] * len(texts)), texts)


def update_rows(rows: Sequence[models.Model], names: Sequence[str]) -> None:
    """Like `bulk_update`, with one prepared statement."""
    if not rows:
        return
    meta = rows[0]._meta
    connection = connections[router.db_for_write(meta.model)]
    fields = [field for field in meta.concrete_fields if field.attname in names]
    settings = ", ".join(f'"{field.column}" = %s' for field in fields)
    columns = [_prepared(f, _values(f, rows, is_new=False), connection) for f in [*fields, meta.pk]]
    with connection.cursor() as cursor:
        cursor.executemany(
            f'UPDATE "{meta.db_table}" SET {settings} WHERE "id" = %s',
            list(zip(*columns, strict=True)),
        )


def _values(field: Any, rows: Sequence[models.Model], *, is_new: bool) -> list[Any]:
    if getattr(field, "auto_now_add", False):
        return [timezone.now()] * len(rows)
    if type(field).pre_save is models.Field.pre_save:
        return list(map(attrgetter(field.attname), rows))
    return [field.pre_save(row, is_new) for row in rows]


def _prepared(field: Any, values: list[Any], connection: Any) -> list[Any]:
    """The values as the database takes them."""
    ready = {NoneType} if isinstance(field, models.JSONField) else _PLAIN
    return [v if type(v) in ready else field.get_db_prep_save(v, connection) for v in values]
