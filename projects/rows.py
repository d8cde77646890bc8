"""Reads rows with SQL that is composed once.

For the few reads behind every request and every submit: the ORM takes ten times as long to
compose such a query as the database takes to answer it.
"""

import functools
from typing import Any, TypeVar

from django.db import connection
from django.db.models import Model

Row = TypeVar("Row", bound=Model)


def values_where(
    model: type[Model], columns: tuple[str, ...], condition: str, *values: Any
) -> list[list[Any]]:
    """Like `values_list`. `condition` is SQL and never user input, which goes in `values`."""
    select, converters = _selection(model, columns)
    with connection.cursor() as cursor:
        cursor.execute(f"{select} WHERE {condition}", values)
        rows = [list(row) for row in cursor.fetchall()]
    for row in rows:
        for place, (steps, column) in converters.items():
            for convert in steps:
                row[place] = convert(row[place], column, connection)
    return rows


def rows_where(model: type[Row], condition: str, *values: Any) -> list[Row]:
    columns = tuple(field.attname for field in model._meta.concrete_fields)
    found = values_where(model, columns, condition, *values)
    return [model.from_db(connection.alias, columns, row) for row in found]


def row_where(model: type[Row], condition: str, *values: Any) -> Row | None:
    return next(iter(rows_where(model, condition, *values)), None)


@functools.cache
def _selection(model: Any, columns: tuple[str, ...]) -> tuple[str, dict[int, Any]]:
    compiler = model._base_manager.order_by().values_list(*columns).query.get_compiler("default")
    select, _ = compiler.as_sql()
    return select, compiler.get_converters([column for column, *_ in compiler.select])
