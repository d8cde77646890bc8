from typing import Any

from django import forms
from django.contrib import messages
from django.http import HttpRequest, HttpResponse
from django.http.response import HttpResponseBase
from django.shortcuts import get_object_or_404, redirect, render
from django.utils.translation import gettext_lazy as _

from annotation.corpus_queries import snapshots_of
from annotation.exporting import actions
from annotation.exporting.layouts import LAYOUTS
from annotation.exporting.timed_layouts import ALL_LAYOUTS
from annotation.privacy import check_not_withdrawn
from projects.access import for_admins
from projects.deletion import confirm_deletion
from projects.downloads import download, stored_download
from projects.errors import errors_shown_on, explain
from projects.languages import language_name
from projects.models import Member, Project
from projects.pages import page_of


class ExportForm(forms.Form):
    layout = forms.ChoiceField(choices=[(key, key) for key in ALL_LAYOUTS], initial="csv")
    snapshot = forms.TypedChoiceField(label=_("Data"), coerce=int, empty_value=None, required=False)
    language = forms.ChoiceField(label=_("Language"), required=False)
    split = forms.ChoiceField(label=_("Split"), required=False)
    scene = forms.ChoiceField(label=_("Scene"), required=False)
    with_audio = forms.BooleanField(label=_("Include the audio"), required=False, initial=True)

    def __init__(self, project: Project, data: Any) -> None:
        super().__init__(data)
        languages = project.captions.order_by("language").values_list("language", flat=True)
        splits = project.clips.exclude(split="").order_by("split").values_list("split", flat=True)
        self._offer("snapshot", _("Current data"), {s.number: s for s in snapshots_of(project)})
        self._offer("language", _("All"), {c: language_name(c) for c in languages.distinct()})
        self._offer("split", _("All"), {split: split for split in splits.distinct()})
        self._offer("scene", _("All"), {scene.name: scene.name for scene in project.scenes.all()})

    def _offer(self, name: str, everything: Any, choices: dict[Any, Any]) -> None:
        labels = [(value, str(label)) for value, label in choices.items()]
        self.fields[name].choices = [("", everything), *labels]  # type: ignore[attr-defined]


@for_admins
def export_list(request: HttpRequest, actor: Member) -> HttpResponseBase:
    form = ExportForm(actor.project, request.POST if request.method == "POST" else None)
    if form.is_valid():
        with errors_shown_on(form):
            if "alone" in request.POST:
                dataset = actions.open_dataset(actor=actor, **form.cleaned_data)
                for warning in dataset.warnings(as_one_file=True):
                    messages.warning(request, explain(warning))
                return download(dataset.file_name, dataset.open_one_file())
            actions.start_export(actor=actor, **form.cleaned_data)
            return redirect(request.path)
    exports = actor.project.exports.select_related("job", "project").defer("clip_ids")
    page = page_of(request, exports, size=5)
    context = {
        "form": form,
        "layouts": ALL_LAYOUTS if actor.project.is_timed else LAYOUTS,
        "page": page,
        "has_clips": actor.project.clips.exists(),
    }
    return render(request, "exporting/list.html", context)


@for_admins
def export_download(request: HttpRequest, actor: Member, pk: int) -> HttpResponseBase:
    export = get_object_or_404(actor.project.exports, pk=pk, size__isnull=False)
    check_not_withdrawn(export)
    return stored_download(str(export), export.stored)


@for_admins
def export_delete(request: HttpRequest, actor: Member, pk: int) -> HttpResponse:
    export = get_object_or_404(actor.project.exports, pk=pk)
    return confirm_deletion(
        request,
        actor,
        export,
        then="exporting:list",
        action=lambda: actions.delete_export(actor=actor, export=export),
    )
