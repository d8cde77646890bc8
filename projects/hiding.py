"""Builds and removes large things in short transactions, while they are hidden.

A project, snapshot, system, leaderboard or study is hidden until its last batch is written, and
from the moment that it is deleted. Whatever is hidden, and is not being built, is removed: at once
if it is small, and otherwise by a worker, which thereby also clears up after a crash.
"""

import shutil
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from functools import cache, partial
from graphlib import TopologicalSorter
from typing import Any

from django.apps import apps
from django.db import IntegrityError, transaction
from django.db.models import CASCADE, SET_NULL, ForeignKey, Model, QuerySet
from django.db.models.expressions import RawSQL
from django.utils import timezone

from earmark.progress import batched
from projects.files import job_scratch_folder, remove_abandoned_scratch, remove_folder
from projects.media.names import remove_unused_features
from projects.models import Project
from projects.models.hideable import ABANDONED_AFTER, Hideable
from projects.signals import removing_project
from projects.sqlite import request_compaction, try_compacting
from projects.transactions import short_transaction

BATCH = 1000  # A model with large rows sets its own `DELETED_AT_ONCE`.
KEYS_IN_MEMORY = 20_000
SMALL = 10_000  # So many rows are removed in about a second, which a request can wait for.


@contextmanager
def hidden_while_built(row: Hideable) -> Iterator[None]:
    """Saves a new row as hidden. It is removed again unless the block publishes it.

    with hidden_while_built(system):
        for batch in batched(captions, 1000):
            with short_transaction():
                system.renew()
                insert_rows(batch)
        with transaction.atomic():
            system.publish()
    """
    row.hidden_until = timezone.now() + ABANDONED_AFTER
    row.save()
    try:
        yield
    finally:
        # Asks the database, since the transaction that published it may have been rolled back.
        hidden = type(row).with_hidden.filter(pk=row.pk, hidden_until__isnull=False)
        if not transaction.get_connection().needs_rollback and hidden.exists():
            hide(row)
            remove_if_small(row)


@transaction.atomic
def hide(row: Hideable) -> None:
    """Marks the row as deleted, and deletes or hides all that depends on it but its `parts`."""
    row.hide()
    if isinstance(row, Project):  # Nothing in a project is reached but through it.
        return
    for key in keys_to(row._meta.model):
        dependents: QuerySet[Any] = key.model._base_manager.filter(**{key.name: row})
        if key.remote_field.on_delete is SET_NULL:
            dependents.update(**{key.name: None})
        elif issubclass(key.model, Hideable):
            for each in dependents:
                hide(each)
        elif key.remote_field.related_name not in row.parts:
            remove(dependents)


def remove_if_small(row: Hideable) -> None:
    """Removes a hidden row now, unless that would take long: then a worker does."""
    if sum(rows[:SMALL].count() for rows in cascade(as_rows(row)).values()) < SMALL:
        with suppress(IntegrityError):  # A job added a row meanwhile. A worker tries again.
            _remove_hidden(row)


def remove_all_hidden() -> None:
    """Removes whatever was deleted, or was left half built by a killed process."""
    for model in _referrers_first():
        if issubclass(model, Hideable):
            for row in model.with_hidden.filter(hidden_until__lte=timezone.now()):
                _remove_hidden(row)


def _remove_hidden(row: Hideable) -> None:
    if not isinstance(row, Project):
        remove(as_rows(row))
        return
    # Files go first, since after a crash only the rows could tell which they are.
    removing_project.send(Project, project=row)
    hashes = row.clips.exclude(content_hash="").values_list("content_hash", flat=True)
    for batch in batched(hashes.iterator(), KEYS_IN_MEMORY):
        remove_unused_features(batch)
    for job in row.jobs.values_list("pk", flat=True):
        shutil.rmtree(job_scratch_folder(job), ignore_errors=True)
    remove_abandoned_scratch()
    remove_folder(row.folder)
    request_compaction()
    remove(as_rows(row))
    transaction.on_commit(try_compacting)


def remove(rows: QuerySet[Any]) -> None:
    """Deletes any number of rows in short transactions, after all the rows that depend on them.

    Whatever has a `folder` in storage loses that too. Django's `delete` would load the rows,
    and take several times as long.
    """
    model = rows.model
    while found := list(rows.order_by().values_list("pk", flat=True)[:KEYS_IN_MEMORY]):
        for batch in batched(found, getattr(model, "DELETED_AT_ONCE", BATCH)):
            keys = RawSQL(", ".join(["%s"] * len(batch)), batch)  # The ORM would convert each one.
            _remove_batch(model, keys)
        if len(found) < KEYS_IN_MEMORY:
            return


def _remove_batch(model: Any, keys: RawSQL) -> None:
    dependents = {
        key: key.model._base_manager.filter(**{f"{key.name}__in": keys}) for key in keys_to(model)
    }
    for key, rows in dependents.items():
        if key.remote_field.on_delete is not SET_NULL:
            remove(rows)
    own = model._base_manager.filter(pk__in=keys)
    with short_transaction():
        for key, rows in dependents.items():
            if key.remote_field.on_delete is SET_NULL:
                rows.update(**{key.name: None})
        for row in own if hasattr(model, "folder") else ():
            transaction.on_commit(partial(remove_folder, row.folder))
        own._raw_delete(own.db)


def cascade(rows: QuerySet[Any]) -> dict[type[Model], QuerySet[Any]]:
    """By model, what deleting `rows` would delete, as queries that have not been run.

    Each model is reached by the shortest chain of foreign keys.
    """
    found = {rows.model: rows}
    lookups: list[tuple[Any, str]] = [(rows.model, "in")]
    for model, lookup in lookups:
        for key in keys_to(model):
            if key.remote_field.on_delete is CASCADE and key.model not in found:
                lookups.append((key.model, longer := f"{key.name}__{lookup}"))
                found[key.model] = key.model._base_manager.filter(**{longer: rows.values("pk")})
    return found


def as_rows(row: Model) -> QuerySet[Any]:
    return type(row)._base_manager.filter(pk=row.pk)


@cache
def keys_to(model: type[Model]) -> list["ForeignKey[Any, Any]"]:
    """The foreign keys to `model`, in the order in which their rows are best deleted."""
    keys = (key for other in _referrers_first() for key in foreign_keys(other))
    return [key for key in keys if key.related_model is model]


def foreign_keys(model: type[Model]) -> list["ForeignKey[Any, Any]"]:
    return [field for field in model._meta.concrete_fields if isinstance(field, ForeignKey)]


def _referrers_first() -> list[type[Model]]:
    """All models, each before those that it refers to. So no deletion has to clear many keys."""
    refers_to: dict[Any, list[Any]] = {
        model: [key.related_model for key in foreign_keys(model) if key.related_model is not model]
        for model in apps.get_models(include_auto_created=True)
    }
    return list(TopologicalSorter(refers_to).static_order())[::-1]
