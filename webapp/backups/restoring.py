import json
import zlib
from pathlib import Path, PurePosixPath
from typing import Any
from zipfile import BadZipFile, ZipFile

import click
from django.apps import apps
from django.core.management import call_command
from django.core.management.color import no_style
from django.db import connection, transaction

from earmark.errors import InputError
from earmark.progress import Progress, no_progress
from projects.files import remove_folder, store
from projects.models import Project, User, Worker
from projects.planner import refresh_statistics
from webapp.backups.swapping import STAGING, record_swap
from webapp.backups.tables import (
    backed_up_models,
    load_table,
    migrate_back_to,
    models_as_of,
    refuse_newer,
)
from webapp.backups.writing import FILES, FORMAT, MANIFEST, table_entry, write_safety_copy
from webapp.upgrades import upgrade


def restore_backup(path: Path, progress: Progress = no_progress, *, overwrite: bool) -> None:
    """Replaces the site's tables and files with those of the archive.

    If it is interrupted, either nothing has changed or the next command completes it.
    """
    progress("Checking the archive", 0, 1)
    manifest = _check(path)
    progress("Checking the archive", 1, 1)
    has_files = manifest["files"] is not None
    if Project.objects.exists() or User.objects.exists():
        if not overwrite:
            raise InputError(
                "This site already has data. Restore into another EARMARK_HOME, or add --overwrite."
            )
        if Worker.alive().exists():
            raise InputError("Stop the server and its workers before you overwrite their data.")
        copy = write_safety_copy("restore", progress, with_files=has_files)
        click.echo(f"What was here before is in {copy}.")  # Now, in case the rest is cut short.
    with ZipFile(path) as archive:
        if has_files:
            _stage_files(archive, progress)
        _replace_tables(archive, manifest, progress)
    upgrade()
    refresh_statistics(*backed_up_models(apps))


def _check(path: Path) -> dict[str, Any]:
    """Verifies the whole archive before anything is changed, and returns its manifest."""
    try:
        with ZipFile(path) as archive:
            manifest = json.loads(archive.read(MANIFEST))
            if manifest["format"] > FORMAT:
                raise InputError(
                    "%(name)s was made by Earmark %(version)s. Upgrade Earmark to restore it.",
                    name=path,
                    version=manifest["version"],
                )
            refuse_newer(map(tuple, manifest["migrations"]), path)
            if damaged := archive.testzip():
                raise BadZipFile(f"{damaged} fails its checksum")
            for label, count in manifest["rows"].items():
                with archive.open(table_entry(label)) as lines:
                    if sum(1 for _ in lines) != count + 1:
                        raise BadZipFile(f"rows of {label} are missing")
            if len(_file_names(archive)) != (manifest["files"] or 0):
                raise BadZipFile("files are missing")
    except (BadZipFile, KeyError, TypeError, ValueError, EOFError, zlib.error) as error:
        raise InputError(
            "%(name)s is damaged, or is not an Earmark backup: %(cause)s.", name=path, cause=error
        ) from error
    return manifest


def _file_names(archive: ZipFile) -> list[str]:
    names = [name for name in archive.namelist() if name.startswith(f"{FILES}projects/")]
    return [name for name in names if ".." not in PurePosixPath(name).parts]


def _stage_files(archive: ZipFile, progress: Progress) -> None:
    remove_folder(STAGING)
    names = _file_names(archive)
    for done, name in enumerate(names, 1):
        with archive.open(name) as entry:
            store(f"{STAGING}/{name.removeprefix(FILES)}", entry)
        progress("Restoring files", done, len(names))


def _replace_tables(archive: ZipFile, manifest: dict[str, Any], progress: Progress) -> None:
    """In one transaction, loads the rows into the schema that they came from."""
    migrations = {tuple(pair) for pair in manifest["migrations"]}
    models = backed_up_models(models_as_of(migrations))
    # SQLite changes its schema inside a transaction only with foreign keys switched off.
    with connection.constraint_checks_disabled(), transaction.atomic():
        call_command("flush", interactive=False, verbosity=0, inhibit_post_migrate=True)
        migrate_back_to(migrations)
        for done, model in enumerate(models, 1):
            with archive.open(table_entry(model._meta.label_lower)) as stream:
                load_table(model, stream)
            progress("Restoring tables", done, len(models))
        connection.check_constraints()
        with connection.cursor() as cursor:
            for statement in connection.ops.sequence_reset_sql(no_style(), models):
                cursor.execute(statement)
        record_swap(manifest["secret_key"], has_files=manifest["files"] is not None)
