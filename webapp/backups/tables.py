"""Tables as JSON Lines: a line of column names, then a line per row."""

import base64
import datetime
import json
from collections.abc import Iterator
from contextlib import contextmanager
from typing import IO, Any

from django.apps.registry import Apps
from django.db import connection, transaction
from django.db.models import Model

from earmark.progress import batched

BATCH = 2000
# Made afresh by every migration, or true only of the machine that was running.
_EXCLUDED = ("auth.", "contenttypes.", "projects.worker")


def backed_up_models(apps: Apps) -> list[type[Model]]:
    models = apps.get_models(include_auto_created=True)
    return [model for model in models if not model._meta.label_lower.startswith(_EXCLUDED)]


@contextmanager
def consistent_read() -> Iterator[None]:
    """A read-only transaction that sees one state of the database and blocks no writer."""
    if connection.vendor == "sqlite":
        with connection.cursor() as cursor:
            cursor.execute("BEGIN DEFERRED")  # `atomic` is set to take the write lock at once.
            try:
                yield
            finally:
                cursor.execute("ROLLBACK")
    else:
        with transaction.atomic(), connection.cursor() as cursor:
            cursor.execute("SET TRANSACTION ISOLATION LEVEL REPEATABLE READ READ ONLY")
            yield


def dump_table(model: type[Model], stream: IO[bytes]) -> int:
    columns = [field.attname for field in model._meta.concrete_fields]
    stream.write(_line(columns))
    count = 0
    for row in model._base_manager.order_by("pk").values_list(*columns).iterator(BATCH):
        stream.write(_line(row))
        count += 1
    return count


def load_table(model: type[Model], stream: IO[bytes]) -> None:
    """Inserts the rows. `model` must come from `models_as_of`, since its fields are changed."""
    by_column = {field.attname: field for field in model._meta.concrete_fields}
    fields = [by_column[column] for column in json.loads(stream.readline())]
    for field in fields:
        field.auto_now = field.auto_now_add = False  # type: ignore[attr-defined]
    rows = (
        model(**{f.attname: f.to_python(v) for f, v in zip(fields, json.loads(line), strict=True)})
        for line in stream
    )
    for batch in batched(rows, BATCH):
        model._base_manager.bulk_create(batch)


def _line(values: object) -> bytes:
    return json.dumps(values, default=_to_text).encode() + b"\n"


def _to_text(value: Any) -> str:
    """A value as its field's `to_python` reads it. Django's own encoder drops microseconds."""
    if isinstance(value, bytes | memoryview):
        return base64.b64encode(value).decode()
    return value.isoformat() if isinstance(value, datetime.date) else str(value)
