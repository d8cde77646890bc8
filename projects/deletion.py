"""Deletes rows with their stored files, after a page that lists what will go."""

import functools
import shutil
from collections import Counter
from collections.abc import Callable
from typing import Any

from django.contrib import messages
from django.db import router, transaction
from django.db.models import Model, ProtectedError, QuerySet, RestrictedError
from django.db.models.deletion import Collector
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect, render, resolve_url
from django.utils.translation import gettext as _
from django.utils.translation import gettext_noop

from earmark.errors import InputError
from projects.files import job_scratch_folder, remove_folder
from projects.media.names import remove_unused_features, remove_unused_media
from projects.models import Clip, Member, Project, Role, audit
from projects.sqlite import compact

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
    if request.method == "POST" and "confirm" in request.POST:
        if action:
            action()
        else:
            delete(actor, target, name=name)
        messages.success(request, _("Deleted %(name)s.") % {"name": name})
        return redirect(then)
    context: dict[str, Any] = {"name": name, "then": then}
    try:
        context["losses"] = _count_rows(_collect(target))
    except InputError as error:
        context["obstacle"] = error
    return render(request, "projects/confirm_deletion.html", context)


@transaction.atomic
def delete(actor: Member, target: Target, *, name: str) -> None:
    """Removes `target`, what depends on it, and the `folder` in storage of whatever has one."""
    actor.require(Role.ADMIN)
    collector = _collect(target)
    rows = [row for rows in collector.data.values() for row in rows]
    folders = [row.folder for row in rows if hasattr(row, "folder")]
    hashes = {row.content_hash for row in rows if isinstance(row, Clip)}
    audit(actor, gettext_noop("Deleted"), name)
    for folder in folders:
        transaction.on_commit(functools.partial(remove_folder, folder))
    if actor.project.folder in folders:
        _erase_traces(actor.project, hashes)
    else:
        transaction.on_commit(lambda: remove_unused_media(actor.project, hashes))
    collector.delete()


def _erase_traces(project: Project, hashes: set[str]) -> None:
    """Removes what a project leaves outside its rows and its folder.

    Its audit log keeps who did what and when, but no names.
    """
    project.audit_entries.update(subject="")
    for job in project.jobs.values_list("pk", flat=True):
        shutil.rmtree(job_scratch_folder(job), ignore_errors=True)
    transaction.on_commit(lambda: remove_unused_features(hashes))
    transaction.on_commit(compact)


class _FileAwareCollector(Collector):
    def can_fast_delete(self, objs: Any, from_field: Any = None) -> bool:
        """False for models with a `folder`, whose rows must be loaded to find their files."""
        model = getattr(objs, "model", objs if isinstance(objs, type) else type(objs))
        return not hasattr(model, "folder") and super().can_fast_delete(objs, from_field)


def _collect(target: Target) -> Collector:
    rows = [target] if isinstance(target, Model) else target.all()
    collector = _FileAwareCollector(using=router.db_for_write(Clip))
    try:
        collector.collect(rows)
    except (ProtectedError, RestrictedError) as error:
        kinds = {str(row._meta.verbose_name_plural) for row in error.args[1]}
        raise InputError(
            "This cannot be deleted while these depend on it: %(kinds)s.",
            kinds=", ".join(sorted(kinds)),
        ) from error
    return collector


def _count_rows(collector: Collector) -> list[tuple[str, int]]:
    counts: Counter[Any] = Counter({model: len(rows) for model, rows in collector.data.items()})
    # A row can be reached along several paths, and must count once.
    unread: dict[Any, set[int]] = {}
    for rows in collector.fast_deletes:
        unread.setdefault(rows.model, set()).update(rows.values_list("pk", flat=True))
    counts.update({model: len(keys) for model, keys in unread.items()})
    # Tables without a name of their own are bookkeeping, which would mean nothing to the reader.
    return [
        (str(model._meta.verbose_name_plural), count)
        for model, count in counts.most_common()
        if count
        and "verbose_name_plural" in model._meta.original_attrs
        and not model._meta.auto_created
    ]
