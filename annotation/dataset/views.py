"""The statistics page, and the clips behind each of its tags."""

from django.http import HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404, redirect, render

from annotation.dataset.forms import SelectionForm
from annotation.dataset.overview import needs_job, page_figures, statistics_job
from annotation.dataset.tags import clips_tagged
from projects.access import for_admins
from projects.models import Member
from projects.paging import page_of


@for_admins
def overview(request: HttpRequest, actor: Member) -> HttpResponse:
    filters = SelectionForm(actor.project, request.GET)
    selection = filters.selection()
    job = None
    if needs_job(actor.project):
        job = statistics_job(actor, selection, request.path, afresh=request.method == "POST")
    if request.method == "POST":
        return redirect(request.get_full_path())
    figures = (job.result or {}) if job else page_figures(selection.describe())
    tags = figures.get("tags", {})
    context = figures | {
        "filters": filters,
        "selection": selection,
        "job": job,
        "rankings": [(q, *tags[q.key]) for q in actor.project.questions.all() if q.key in tags],
        "has_captions": actor.project.captions.exists(),
    }
    return render(request, "dataset/overview.html", context)


@for_admins
def tagged(request: HttpRequest, actor: Member, question: str) -> HttpResponse:
    asked = get_object_or_404(actor.project.questions, key=question)
    selection = SelectionForm(actor.project, request.GET).selection()
    tag = request.GET.get("tag", "")
    found = clips_tagged(selection.corpus(), selection.language, selection.tagger(question), tag)
    page = page_of(request, found)
    context = {
        "question": asked,
        "selection": selection,
        "tag": tag,
        "answers": sum(len(captions) for _, captions in found),
        "page": page,
        "rows": [
            (clip, [(caption.answers[question], caption.text) for caption in captions])
            for clip, captions in page
        ],
    }
    return render(request, "dataset/tagged.html", context)
