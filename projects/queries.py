"""Two savings for the requests that raters send all day: compiling once, and not syncing a lease.

Building and compiling a small query takes Django ten times as long as the database takes to answer
it. That was over half of handing out a clip and storing its caption.
"""

import threading
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from datetime import datetime
from functools import wraps
from typing import Any, ParamSpec, TypeVar

from django.db import DEFAULT_DB_ALIAS, connection, connections, transaction
from django.db.models import BigIntegerField, QuerySet
from django.db.models.expressions import RawSQL

Arguments = ParamSpec("Arguments")
Row = TypeVar("Row")


def compiled_once(build: Callable[Arguments, QuerySet[Any, Row]]) -> Callable[Arguments, list[Row]]:
    """Turns a function that builds a queryset into one that returns its rows, from cached SQL.

    `build` runs once in each thread, with a placeholder for each argument. So it may only pass its
    arguments to filters, and whatever else it reads, such as the time, stays as it was then. Give
    the arguments by position: integers, strings or datetimes.
    """
    local = threading.local()  # Running a compiled query changes it, so each thread has its own.

    @wraps(build)
    def rows(*arguments: Any) -> list[Row]:
        if not hasattr(local, "query"):
            placeholders = [RawSQL("%s", [_Argument(index)]) for index in range(len(arguments))]
            local.query = _CompiledQuery(build(*placeholders))  # type: ignore[arg-type, call-arg]
        return local.query.rows(arguments)

    return rows  # type: ignore[return-value]


class _CompiledQuery:
    """Has Django run a queryset and build its rows as usual, but from the SQL of its first time."""

    def __init__(self, queryset: Any) -> None:
        self.queryset = queryset.all()
        self.compiler = compiler = self.queryset.query.get_compiler(DEFAULT_DB_ALIAS)
        self.sql, self.parameters = compiler.as_sql()
        converters = compiler.get_converters([column for column, *_ in compiler.select])
        compiler.get_converters = lambda _: converters
        self.queryset.query.get_compiler = lambda *_, **__: compiler

    def rows(self, arguments: Sequence[object]) -> list[Any]:
        values = [
            _for_database(arguments[each.index]) if isinstance(each, _Argument) else each
            for each in self.parameters
        ]
        self.compiler.connection = connections[DEFAULT_DB_ALIAS]
        self.compiler.as_sql = lambda: (self.sql, values)
        return list(self.queryset._iterable_class(self.queryset))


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
