"""Two savings for the requests that raters send all day: compiling once, and not syncing a lease.

Building and compiling a small query takes Django ten times as long as the database takes to answer
it. That was over half of handing out a clip and storing its caption.
"""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from copy import copy
from dataclasses import dataclass
from datetime import datetime
from functools import cache, wraps
from typing import Any, ParamSpec, TypeVar

from django.db import DEFAULT_DB_ALIAS, connection, connections, transaction
from django.db.models import BigIntegerField, QuerySet
from django.db.models.expressions import RawSQL

Arguments = ParamSpec("Arguments")
Row = TypeVar("Row")


def compiled_once(build: Callable[Arguments, QuerySet[Any, Row]]) -> Callable[Arguments, list[Row]]:
    """Turns a function that builds a queryset into one that returns its rows, from cached SQL.

    `build` runs once, with a placeholder for each argument. So it may only pass its arguments to
    filters, and whatever else it reads, such as the time, stays as it was then. Give the arguments
    by position: integers, strings or datetimes.
    """

    @cache
    def compile_for(vendor: str, count: int) -> tuple[QuerySet[Any, Row], Any, str, Any]:
        placeholders = [RawSQL("%s", [_Argument(index)]) for index in range(count)]
        queryset = build(*placeholders)  # type: ignore[arg-type, call-arg]
        compiler = queryset.query.get_compiler(DEFAULT_DB_ALIAS)
        sql, parameters = compiler.as_sql()
        return queryset, compiler, sql, parameters

    @wraps(build)
    def rows(*arguments: Any) -> list[Row]:
        database = connections[DEFAULT_DB_ALIAS]
        queryset, compiler, sql, parameters = compile_for(database.vendor, len(arguments))
        values = [
            _for_database(arguments[each.index]) if isinstance(each, _Argument) else each
            for each in parameters
        ]
        # Django runs the SQL and builds the rows as usual, on copies, since threads share the rest.
        queryset, compiler = queryset.all(), copy(compiler)
        compiler.connection, compiler.as_sql = database, lambda: (sql, values)
        queryset.query.get_compiler = lambda *_, **__: compiler  # type: ignore[method-assign]
        return list(queryset)

    return rows  # type: ignore[return-value]


@dataclass(frozen=True)
class _Argument:
    index: int


def _for_database(value: object) -> object:
    if isinstance(value, datetime):
        return connection.ops.adapt_datetimefield_value(value)
    if isinstance(value, int) and abs(value) > BigIntegerField.MAX_BIGINT:
        return None  # It matches no row, where SQLite would raise an error.
    return value


@contextmanager
def unsynced_transaction() -> Iterator[None]:
    """A transaction whose commit does not wait for the disk. Never use it for someone's work.

    A power cut may undo it, as a whole, until the next ordinary commit has synced it too. Inside
    another transaction it is synced with that one.
    """
    if connection.in_atomic_block:
        with transaction.atomic():
            yield
    elif connection.vendor == "postgresql":
        with transaction.atomic():
            _execute("SET LOCAL synchronous_commit = off")
            yield
    else:
        _execute("PRAGMA synchronous=NORMAL")
        try:
            with transaction.atomic():
                yield
        finally:
            _execute("PRAGMA synchronous=FULL")


def _execute(sql: str) -> None:
    with connection.cursor() as cursor:
        cursor.execute(sql)
