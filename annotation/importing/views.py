from typing import Any

from django.http import Http404, HttpRequest, HttpResponse
from django.http.response import HttpResponseBase
from django.shortcuts import get_object_or_404, redirect, render
from django.views.decorators.http import require_POST

from annotation.importing import actions
from annotation.importing.forms import OptionsForm
from annotation.importing.report import WARNINGS, Outcome, changes_project
from annotation.importing.sources import MAX_FILE_BYTES
from annotation.importing.undoing import preview_undo
from annotation.models import Import
from earmark.errors import InputError
from projects.access import for_admins
from projects.downloads import stored_download
from projects.errors import errors_shown_on
from projects.models import Job, Member
from projects.paging import page_of

_TONES = {Outcome.REFUSED: "error"} | dict.fromkeys(WARNINGS, "warning")
_BROWSER_FILTERS = {
    Outcome.SILENT: "silent",
    Outcome.DUPLICATE: "duplicate",
    Outcome.WITHOUT_MEDIA: "no_media",
    Outcome.WITHOUT_LABELS: "uncaptioned",
}


@for_admins
def import_list(request: HttpRequest, actor: Member) -> HttpResponse:
    batches = actor.project.imports.select_related("job", "created_by__user", "project")
    context = {"page": page_of(request, batches, size=20), "max_bytes": MAX_FILE_BYTES}
    return render(request, "importing/list.html", context)


@for_admins
def import_detail(request: HttpRequest, actor: Member, pk: int) -> HttpResponse:
    batch = get_object_or_404(actor.project.imports, pk=pk)
    form = OptionsForm(batch, request.POST if request.method == "POST" else None)
    if form.is_valid():
        with errors_shown_on(form):
            if "look" not in request.POST:  # That button stands outside the form's fields.
                actions.set_options(actor=actor, batch=batch, **form.options())
            act = actions.start_import if "start" in request.POST else actions.preview_import
            act(actor=actor, batch=batch)
            return redirect(batch)
    context = {
        "batch": batch,
        "form": form,
        "job": batch.job if batch.job and batch.job.state != Job.State.DONE else None,
        "counts": (batch.summary or {}).get("counts"),
        "changes_project": changes_project(batch.summary),
        "findings": _findings(batch.summary) if batch.summary else [],
        "max_bytes": MAX_FILE_BYTES,
    }
    return render(request, "importing/detail.html", context)


@for_admins
def import_report(request: HttpRequest, actor: Member, pk: int) -> HttpResponseBase:
    batch = get_object_or_404(actor.project.imports, pk=pk)
    if batch.summary is None:
        raise Http404
    return stored_download(f"import-{batch.pk}-report.csv", batch.report_name)


@for_admins
def import_undo(request: HttpRequest, actor: Member, pk: int) -> HttpResponse:
    batch = get_object_or_404(actor.project.imports, pk=pk)
    if request.method == "POST":
        actions.undo_import(actor=actor, batch=batch)
        return redirect(batch)
    context: dict[str, Any] = {"batch": batch}
    try:
        context["counts"] = preview_undo(batch)
    except InputError as error:
        context["obstacle"] = error
    return render(request, "importing/undo.html", context)


@for_admins
@require_POST
def import_discard(request: HttpRequest, actor: Member, pk: int) -> HttpResponse:
    batch: Import = get_object_or_404(actor.project.imports, pk=pk)
    actions.discard_import(actor=actor, batch=batch)
    return redirect("importing:list", actor.project.slug)


def _findings(summary: dict[str, Any]) -> list[dict[str, Any]]:
    return [
        {
            "title": outcome.label,
            "tone": _TONES.get(outcome, ""),
            "only": _BROWSER_FILTERS.get(outcome),
            "count": count,
            "lines": lines,
        }
        for outcome in Outcome
        if (count := summary["counts"].get(outcome)) and (lines := summary["examples"][outcome])
    ]
