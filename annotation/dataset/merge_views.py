"""The pages on which an admin merges tags."""

from collections.abc import Mapping, Sequence
from itertools import groupby
from typing import Any

from django import forms
from django.contrib import messages
from django.core.files.uploadedfile import UploadedFile
from django.http import FileResponse, HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404, redirect, render
from django.urls import reverse
from django.utils.translation import gettext as _
from django.utils.translation import gettext_lazy
from django.views.decorators.http import require_POST

from annotation.dataset import merges, suggestions
from annotation.dataset.forms import TagFilterForm
from annotation.dataset.jobs import MERGES_FILE, SUGGEST
from annotation.dataset.selection import select
from annotation.uploads import ROLE_NAMES, TableUploadForm
from earmark.errors import InputError
from projects.access import for_admins
from projects.downloads import csv_download
from projects.errors import errors_shown_on
from projects.models import Member, Project
from projects.pages import page_of

GROUPS_SHOWN = 8


class MergeFileForm(TableUploadForm):
    roles = {
        "": ROLE_NAMES[""],
        "question": gettext_lazy("Question"),
        "tag": gettext_lazy("Tag"),
        "into": gettext_lazy("Counts as"),
        "language": ROLE_NAMES["language"],
    }
    file = forms.FileField(
        label=gettext_lazy("Import a merge table"),
        help_text=gettext_lazy(
            "CSV or Excel, with the columns question, tag, into and, if needed, language."
        ),
    )

    def previews(self, file: UploadedFile) -> Sequence[Mapping[str, Any]]:
        read = MERGES_FILE.read(self.actor, file, mapping=self.answers.mapping, only_columns=True)
        return list(read["columns"])


@for_admins
def tag_list(request: HttpRequest, actor: Member) -> HttpResponse:
    project = actor.project
    filters = TagFilterForm(project, request.GET)
    scope = {"language": filters.language, "question": filters.question}
    if request.method == "POST":
        _handle_post(request, actor, **scope)
        return redirect(request.get_full_path())

    selection = select(project, language=filters.language)
    answers = (answer for _clip, answer in selection.answers(filters.question))
    counts = selection.tagger(filters.question).count(answers)
    wanted = filters.chosen("search").lower()
    shown = [row for row in counts if wanted in " ".join([row.tag.lower(), *row.spellings])]
    proposed = suggestions.open_suggestions(project).filter(**scope)
    groups = [(head, list(rows)) for head, rows in groupby(proposed, lambda row: row.into)]
    context = {
        **scope,
        "filters": filters,
        "tag_count": len(counts),
        "page": page_of(request, shown),
        "merged": set(project.tag_merges.filter(**scope).values_list("into", flat=True)),
        "merge_count": project.tag_merges.count(),
        "groups": groups[:GROUPS_SHOWN],
        "later_groups": len(groups[GROUPS_SHOWN:]),
        "job": project.jobs.filter(kind=SUGGEST.name, arguments__language=filters.language).first(),
    }
    return render(request, "dataset/tags.html", context)


def _handle_post(request: HttpRequest, actor: Member, *, language: str, question: str) -> None:
    scope: dict[str, Any] = {"language": language, "question": question}
    tags = request.POST.getlist("tag")
    head, name = request.POST.get("head", ""), request.POST.get("into", "").strip()
    match request.POST.get("action"):
        case None if merged := request.POST.get("undo"):
            latest = merges.latest_merges_into(actor.project, language, question, merged)
            names = ", ".join(latest.values_list("tag", flat=True))
            if merges.undo_merges(actor=actor, merges=latest):
                messages.success(request, _("%(name)s counts by itself again.") % {"name": names})
            return
        case "suggest":
            SUGGEST.start(actor, subject=language, page=request.path, language=language)
            return
        case "dismiss":
            group = suggestions.open_suggestions(actor.project).filter(**scope, into=head)
            suggestions.dismiss_suggestions(actor=actor, suggestions=group)
            return
        case "accept":
            suggestions.accept_suggestions(actor=actor, **scope, head=head, tags=tags, name=name)
        case _ if len(tags) < 2 and not name:
            raise InputError("Tick two or more tags to merge them, or one and type its new name.")
        case _:
            head = "" if name else _commonest(actor.project, tags, **scope)
            merges.merge_tags(actor=actor, **scope, tags=tags, into=name or head)
    messages.success(request, _("Merged into %(name)s.") % {"name": name or head})


def _commonest(project: Project, tags: list[str], *, language: str, question: str) -> str:
    """The tag with the most mentions. A form lists those ticked on other pages first."""
    rows = select(project, language=language).describe([question]).tags[question]
    mentions = {row.tag: row.count for row in rows}
    return max(tags, key=lambda tag: mentions.get(tag, 0))


@for_admins
def merge_list(request: HttpRequest, actor: Member) -> HttpResponse:
    form = MergeFileForm(request.POST or None, request.FILES or None, actor=actor)
    if form.is_valid():
        with errors_shown_on(form), form.noting_question():
            done = MERGES_FILE.read(actor, form.cleaned_data["file"], mapping=form.answers.mapping)
            for warning in done["warnings"]:
                messages.warning(request, warning)
            messages.success(request, _("Merges imported: %(count)s.") % {"count": done["count"]})
            return redirect(request.path)
    context = {
        "form": form,
        "page": page_of(request, actor.project.tag_merges.order_by("-id")),
    }
    return render(request, "dataset/merges.html", context)


@for_admins
@require_POST
def merge_change(request: HttpRequest, actor: Member, pk: int) -> HttpResponse:
    merge = get_object_or_404(actor.project.tag_merges, pk=pk)
    into = request.POST.get("into", "").strip()
    if "undo" in request.POST or into == merge.tag:
        merges.undo_merges(actor=actor, merges=actor.project.tag_merges.filter(pk=pk))
        messages.success(request, _("%(name)s counts by itself again.") % {"name": merge.tag})
    else:
        scope = {"language": merge.language, "question": merge.question}
        merges.merge_tags(actor=actor, **scope, tags=[merge.tag], into=into)
        messages.success(request, _("Merged into %(name)s.") % {"name": into})
    return redirect(reverse("dataset:merges", args=[actor.project.slug], query=request.GET))


@for_admins
def merge_file(request: HttpRequest, actor: Member) -> FileResponse:
    rows = merges.export_merges(actor.project)
    return csv_download(f"{actor.project.slug}-tag-merges.csv", merges.COLUMNS, rows)
