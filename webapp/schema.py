"""Which migrations were applied to a database or a backup, and the models at that point."""

from collections.abc import Iterable

from django.apps.registry import Apps
from django.db import connection
from django.db.migrations.executor import MigrationExecutor
from django.db.migrations.loader import MigrationLoader
from django.db.migrations.recorder import MigrationRecorder

from earmark.errors import InputError

Migration = tuple[str, str]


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
