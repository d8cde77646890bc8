"""Reads rows with SQL that is composed once.

For the few reads behind every request and every submit: the ORM takes ten times as long to
compose such a query as the database takes to answer it.
"""

import functools
from typing import Any, TypeVar

from django.db import connection
from django.db.models import Model

Row = TypeVar("Row", bound=Model)

MAX_ID = 2**63 - 1  # SQLite cannot even compare with a larger number.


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
    found = values_where(model, _columns(model), condition, *values)
    return [_instance(model, row) for row in found]


def row_where(model: type[Row], condition: str, *values: Any) -> Row | None:
    return next(iter(rows_where(model, condition, *values)), None)


def row_with(model: type[Row], relation: str, condition: str, *values: Any) -> Row | None:
    """Like `row_where` with `select_related(relation)`."""
    other: Any = model._meta.get_field(relation).related_model
    own = _columns(model)
    columns = (*own, *(f"{relation}__{column}" for column in _columns(other)))
    for row in values_where(model, columns, condition, *values):
        found, related = _instance(model, row[: len(own)]), _instance(other, row[len(own) :])
        setattr(found, relation, None if related.pk is None else related)
        return found
    return None


def _instance(model: type[Row], values: list[Any]) -> Row:
    return model.from_db(connection.alias, _columns(model), values)


@functools.cache
def _columns(model: Any) -> tuple[str, ...]:
    return tuple(field.attname for field in model._meta.concrete_fields)


@functools.cache
def _selection(model: Any, columns: tuple[str, ...]) -> tuple[str, dict[int, Any]]:
    compiler = model._base_manager.order_by().values_list(*columns).query.get_compiler("default")
    select, _ = compiler.as_sql()
    return select, compiler.get_converters([column for column, *_ in compiler.select])
