"""The pages on which an admin drops files, sees how they were understood, and opens the study."""

from django.contrib import messages
from django.db import transaction
from django.http import Http404, HttpRequest, HttpResponse, JsonResponse
from django.shortcuts import get_object_or_404, redirect, render
from django.urls import reverse
from django.utils.translation import gettext as _
from django.views.decorators.http import require_POST

from annotation.importing.actions import create_import, set_options
from annotation.importing.given_files import MAX_FILE_BYTES
from annotation.models import Import
from evaluation.comparing.forms import ComparisonForm
from evaluation.comparing.jobs import (
    COMPARE,
    chosen_for,
    current_preview,
    preview_comparison,
    start_comparison,
)
from evaluation.studies.kinds import KINDS
from projects.access import for_admins, for_site_admins, signed_in_user
from projects.errors import errors_shown_on
from projects.models import Job, Member, Project
from projects.setup.actions import change_project, create_project, free_slug


@for_site_admins
def in_new_project(request: HttpRequest) -> HttpResponse:
    """The uploader posts here before its first file, with the name of that file's folder."""
    if request.method != "POST":
        return render(request, "comparing/new.html", {"max_bytes": MAX_FILE_BYTES})
    name = "".join(filter(str.isprintable, request.POST.get("folder", ""))).strip()[:200]
    name = name or _("Comparison")
    with transaction.atomic():
        project = Project(slug=free_slug(name), name=name, language="en")
        actor = create_project(creator=signed_in_user(request), project=project)
        batch = create_import(actor=actor)
    pages = reverse("comparing:new", args=[project.slug])
    urls = {"imports": reverse("api:imports", args=[project.slug]), "pages": pages}
    return JsonResponse({"id": batch.pk, "urls": urls | {"previews": pages}}, status=201)


@for_admins
def in_project(request: HttpRequest, actor: Member) -> HttpResponse:
    return render(request, "comparing/new.html", {"max_bytes": MAX_FILE_BYTES})


@for_admins
@require_POST
def look(request: HttpRequest, actor: Member, pk: int) -> HttpResponse:
    """Previews the files of a draft import as a comparison, with any earlier choices."""
    batch = get_object_or_404(actor.project.imports, pk=pk)
    preview_comparison(actor=actor, batch=batch, chosen=chosen_for(batch))
    return redirect("comparing:detail", actor.project.slug, pk)


@for_admins
def detail(request: HttpRequest, actor: Member, pk: int) -> HttpResponse:
    batch = actor.project.imports.filter(pk=pk).first()
    if batch is None:
        return _to_result(request, actor, pk)
    if batch.state != Import.State.DRAFT:
        return redirect(batch)
    preview = current_preview(batch)
    data = request.POST if request.method == "POST" and preview else None
    if data and data.get("previewed") != str(batch.job_id):
        text = _("The files or choices have changed, perhaps in another tab. This is the new plan.")
        messages.warning(request, text)
        return redirect(request.path)
    form = ComparisonForm(batch, preview or {}, data)
    if form.is_valid():
        with errors_shown_on(form):
            _act(request, actor, form)
            return redirect(request.path)
    context = {
        "batch": batch,
        "form": form,
        "job": batch.job if batch.job and batch.job.state != Job.State.DONE else None,
        "preview": preview,
        "kind": KINDS[preview["study"]["kind"]] if preview and preview["study"] else None,
        "asks_name": not actor.project.clips.exists(),
        "max_bytes": MAX_FILE_BYTES,
    }
    return render(request, "comparing/detail.html", context)


def _act(request: HttpRequest, actor: Member, form: ComparisonForm) -> None:
    """Only what the admin has seen is carried out, so changed choices get a preview first."""
    batch, name, goal = form.batch, form.cleaned_data["name"], request.POST.get("start")
    if name not in ("", (project := actor.project).name):
        project.name = name
        change_project(actor=actor, project=project, scenes=project.scene_names)
    if goal and form.is_as_previewed():
        start_comparison(actor=actor, batch=batch, with_study=goal == "study")
        return
    if goal:
        messages.info(request, _("Your changes come first. Look at the new plan, and confirm it."))
    set_options(actor=actor, batch=batch, **form.options())
    preview_comparison(actor=actor, batch=batch, chosen=form.chosen())


def _to_result(request: HttpRequest, actor: Member, pk: int) -> HttpResponse:
    """The uploads are gone once they are in the project, and their job says what they became."""
    job = actor.project.jobs.filter(kind=COMPARE.name, arguments__batch=pk).first()
    if job is None:
        raise Http404
    if job.state != Job.State.DONE:
        return render(request, "comparing/detail.html", {"job": job})
    for warning in job.result["warnings"]:
        messages.warning(request, warning)
    if job.result["study"]:
        return redirect("studies:detail", actor.project.slug, job.result["study"])
    names = ", ".join(job.result["systems"])
    messages.success(request, _("The project has these systems now: %(names)s.") % {"names": names})
    return redirect(actor.project)
