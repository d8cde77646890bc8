"""Reads model instances with SQL that is composed once.

For the few reads behind every request and every submit: the ORM takes ten times as long to
compose such a query as the database takes to answer it.
"""

import functools
from typing import Any, TypeVar

from django.db import connection
from django.db.models import Model

Row = TypeVar("Row", bound=Model)


def rows_where(model: type[Row], condition: str, *values: object) -> list[Row]:
    """`condition` is SQL and never user input, which goes in `values`."""
    select, names, converters = _selection(model)
    with connection.cursor() as cursor:
        cursor.execute(f"{select} WHERE {condition}", values)  # type: ignore[arg-type]
        rows = [list(row) for row in cursor.fetchall()]
    for row in rows:
        for place, (steps, column) in converters.items():
            for convert in steps:
                row[place] = convert(row[place], column, connection)
    return [model.from_db(connection.alias, names, row) for row in rows]


def row_where(model: type[Row], condition: str, *values: object) -> Row | None:
    return next(iter(rows_where(model, condition, *values)), None)


@functools.cache
def _selection(model: Any) -> tuple[str, list[str], dict[int, Any]]:
    compiler = model._base_manager.order_by().query.get_compiler(connection.alias)
    select, _ = compiler.as_sql()
    columns = [column for column, *_ in compiler.select]
    return select, [column.target.attname for column in columns], compiler.get_converters(columns)
