"""Deletes rows with their stored files, after a page that lists what will go."""

from collections import Counter
from collections.abc import Callable, Iterator
from datetime import datetime
from functools import partial
from typing import Any

from django.contrib import messages
from django.db import transaction
from django.db.models import RESTRICT, Model, QuerySet
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect, render, resolve_url
from django.utils import timezone
from django.utils.translation import gettext as _
from django.utils.translation import gettext_noop

from earmark.errors import InputError
from earmark.progress import batched
from projects.hiding import (
    as_rows,
    cascade,
    foreign_keys,
    hide,
    keys_to,
    remove,
    remove_if_small,
)
from projects.media.names import remove_unused_media
from projects.models import Clip, Member, Role, audit
from projects.models.hideable import Hideable
from projects.transactions import short_transaction
from projects.versions import is_outdated

BATCH = 200  # Each takes along what depends on it, as a clip its captions and their reviews.

Target = Model | QuerySet[Any]


def confirm_deletion(
    request: HttpRequest,
    actor: Member,
    target: Target,
    *,
    then: str,
    name: str = "",
    action: Callable[[], object] | None = None,
) -> HttpResponse:
    """A whole view: asks first, and deletes when its form comes back with `confirm`.

    `then` is an address, or a project's route.
    `action` replaces plain `delete` where there is more to do.
    """
    name, then = name or str(target), resolve_url(then, actor.project.slug)
    # Another row may have taken over the address: a project's slug, or a snapshot's number.
    row_id = target.pk if isinstance(target, Model) else ""
    if request.method == "POST" and "confirm" in request.POST:
        if is_outdated(request.POST.get("row_id"), row_id):
            text = _("Your page was for an earlier %(name)s. The new one has not been deleted.")
            messages.warning(request, text % {"name": name})
            return redirect(then)
        if action:
            action()
        else:
            delete(actor, target, name=name)
        messages.success(request, _("Deleted %(name)s.") % {"name": name})
        return redirect(then)
    context: dict[str, Any] = {"name": name, "then": then, "row_id": row_id}
    rows = as_rows(target) if isinstance(target, Model) else target
    try:
        _check_deletable(rows)
        context["losses"] = _count_losses(rows)
    except InputError as error:
        context["obstacle"] = error
    return render(request, "projects/confirm_deletion.html", context)


def delete(actor: Member, target: Target, *, name: str) -> None:
    """Removes `target`, what depends on it, and the `folder` in storage of whatever has one."""
    if isinstance(target, Hideable):
        mark_deleted(actor, target, name=name)
        remove_if_small(target)
    else:
        delete_in_batches(actor, as_rows(target) if isinstance(target, Model) else target, name)


@transaction.atomic
def mark_deleted(actor: Member, row: Hideable, *, name: str) -> None:
    """The part of `delete` that people see. Call `remove_if_small` after the transaction."""
    actor.require(Role.ADMIN)
    actor.project.lock()
    row.require_not_deleted()
    _check_deletable(as_rows(row))
    audit(actor, gettext_noop("Deleted"), name)
    hide(row)


def delete_in_batches(
    actor: Member,
    rows: QuerySet[Any],
    name: str,
    before_batch: Callable[[QuerySet[Any]], object] = lambda batch: None,
) -> None:
    """Deletes each row together with what depends on it, so a crash leaves the others whole.

    `before_batch` is called in the transaction that deletes the rows that it is given.
    """
    actor.require(Role.ADMIN)
    _check_deletable(rows)
    audit(actor, gettext_noop("Deleted"), name)
    for keys in batched(list(rows.order_by().values_list("pk", flat=True)), BATCH):
        batch = rows.model._base_manager.filter(pk__in=keys)
        with short_transaction():
            _check_deletable(batch)
            before_batch(batch)
            if rows.model is Clip:
                hashes = set(batch.values_list("content_hash", flat=True))
                transaction.on_commit(partial(remove_unused_media, actor.project, hashes))
            remove(batch)


def _check_deletable(rows: QuerySet[Any]) -> None:
    # What is still being built is an obstacle, but not what only waits to be removed.
    kept = (_without_hidden(each, until=timezone.now()) for each in _restricting(rows))
    obstacles = filter(QuerySet.exists, kept)
    if kinds := {str(each.model._meta.verbose_name_plural) for each in obstacles}:
        raise InputError(
            "This cannot be deleted while these depend on it: %(kinds)s.",
            kinds=", ".join(sorted(kinds)),
        )


def _restricting(rows: QuerySet[Any]) -> Iterator[QuerySet[Any]]:
    """The rows that would stay, and that may not lose what they refer to."""
    deleted = cascade(rows)
    for model, own in deleted.items():
        for key in keys_to(model):
            if key.remote_field.on_delete is RESTRICT and key.model not in deleted:
                yield key.model._base_manager.filter(**{f"{key.name}__in": own.values("pk")})


def _without_hidden(rows: QuerySet[Any], until: datetime | None = None) -> QuerySet[Any]:
    """Leaves out what is hidden, itself or as a part of something, but not beyond `until`."""
    lookup, value = ("lte", until) if until else ("isnull", False)
    models: dict[str, Any] = {"": rows.model}
    models |= {f"{key.name}__": key.related_model for key in foreign_keys(rows.model)}
    for path, model in models.items():
        if issubclass(model, Hideable):
            rows = rows.exclude(**{f"{path}hidden_until__{lookup}": value})
    return rows


def _count_losses(rows: QuerySet[Any]) -> list[tuple[str, int]]:
    # Tables without a name of their own are bookkeeping, which would mean nothing to the reader.
    counts = Counter(
        {
            str(model._meta.verbose_name_plural): _without_hidden(own).count()
            for model, own in cascade(rows).items()
            if "verbose_name_plural" in model._meta.original_attrs and not model._meta.auto_created
        }
    )
    return (+counts).most_common()
