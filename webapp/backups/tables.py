"""Tables as JSON Lines (column names, then a line per row), in the schema of any release."""

import base64
import datetime
import json
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from typing import IO, Any

from django.apps.registry import Apps
from django.db import connection, transaction
from django.db.migrations.executor import MigrationExecutor
from django.db.migrations.loader import MigrationLoader
from django.db.migrations.recorder import MigrationRecorder
from django.db.models import Model

from earmark.errors import InputError
from earmark.progress import batched

Migration = tuple[str, str]
BATCH = 2000
# Made afresh by every migration, or true only of the machine that was running.
_EXCLUDED = ("auth.", "contenttypes.", "projects.worker")


def applied_migrations() -> set[Migration]:
    return set(MigrationRecorder(connection).applied_migrations())


def known_migrations() -> set[Migration]:
    return set(MigrationLoader(None).graph.nodes)


def refuse_newer(migrations: Iterable[Migration], holder: object) -> None:
    """Raises if a migration is unknown to this release. `holder` names the database or backup."""
    if unknown := sorted(set(migrations) - known_migrations()):
        raise InputError(
            "%(holder)s comes from a newer release of Earmark (it has had %(migration)s). "
            "Upgrade Earmark to open it; nothing was changed.",
            holder=holder,
            migration=".".join(unknown[0]),
        )


def models_as_of(migrations: Iterable[Migration]) -> Apps:
    """The models as they were then, whatever the code looks like now."""
    return MigrationLoader(None).project_state(sorted(migrations)).apps


def migrate_back_to(migrations: Iterable[Migration]) -> None:
    last = dict(sorted(migrations))
    apps = {app for app, _ in applied_migrations()}
    for app in sorted(apps):
        MigrationExecutor(connection).migrate([(app, last.get(app))])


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
