"""The pages on which an admin previews, starts and undoes an import."""

import zlib
from collections.abc import Mapping
from typing import Any

from django import forms
from django.http import Http404, HttpRequest, HttpResponse
from django.http.response import HttpResponseBase
from django.shortcuts import get_object_or_404, redirect, render
from django.utils.translation import gettext_lazy as _
from django.views.decorators.http import require_POST

from annotation.importing import actions
from annotation.importing.actions import LONGEST_CUT, SHORTEST_CUT
from annotation.importing.given_files import MAX_FILE_BYTES, USUAL_CUT
from annotation.importing.report import WARNINGS, Outcome, changes_project
from annotation.importing.undoing import preview_undo
from annotation.models import Import
from annotation.uploads import ROLE_NAMES, Answers, ColumnChooser
from earmark.errors import InputError
from earmark.files.headings import ANSWER, CAPTION, PREDICTED
from earmark.messages import MAX_LISTED
from projects.access import for_admins
from projects.downloads import stored_download
from projects.errors import errors_shown_on
from projects.languages import language_choices, localized
from projects.models import Job, Member
from projects.pages import page_of

TABLES_SHOWN = 12  # A browser may send a thousand fields.

ENCODINGS = [
    ("", _("Recognise it")),
    *((name, name) for name in ("UTF-8", "UTF-16", "GB18030", "Big5", "Shift_JIS", "EUC-KR")),
    *((f"windows-{page}", f"Windows-{page}") for page in (1250, 1251, 1252)),
]
LAYOUT_NAMES = {
    "paper": _("The paper's layout"),
    "clotho": "Clotho",
    "audiocaps": "AudioCaps",
    "dcase": _("DCASE references"),
    "dcase_candidates": _("DCASE candidates"),
    "macs": "MACS",
    "audiofolder": "Hugging Face AudioFolder",
    "coco": "COCO",
    "label_studio": "Label Studio",
    "lhotse": "Lhotse",
    "mturk": "Mechanical Turk",
    "raven": "Raven",
    "textgrid": "TextGrid",
    "castella": "CASTELLA",
    "audiogrounding": "AudioGrounding",
    "events": _("Events"),
    "event_list": _("Events"),
    "slam_llm": "SLAM-LLM",
    "harness": _("An evaluation harness's log"),
    "batch": _("Replies to a batch of requests"),
    "subtitles": _("Subtitles"),
    "sidecar": _("Captions beside their recording"),
    "metadata": _("Details of clips"),
    "table": _("Plain table"),
}

TIMED_ROLE_NAMES = {
    "event": _("Number of the event"),
    "clip_caption": _("Caption of the whole clip"),
    "clip_offset": _("Start of the clip in its source"),
    "events": _("Events"),
}

_TONES = {Outcome.REFUSED: "error"} | dict.fromkeys(WARNINGS, "warning")
_BROWSER_FILTERS = {
    Outcome.SILENT: "silent",
    Outcome.DUPLICATE: "duplicate",
    Outcome.WITHOUT_MEDIA: "no_media",
    Outcome.WITHOUT_LABELS: "uncaptioned",
}


class OptionsForm(forms.Form):
    scene = forms.CharField(label=_("Scene"), max_length=200, required=False)
    split = forms.CharField(label=_("Split"), max_length=100, required=False)
    language = forms.ChoiceField(label=_("Language of the captions"), required=False)
    encoding = forms.ChoiceField(label=_("Encoding"), choices=ENCODINGS, required=False)
    times = forms.ChoiceField(
        label=_("Read the times as"),
        choices=Import.Times.choices,
        widget=forms.RadioSelect,
        required=False,
    )
    should_cut = forms.BooleanField(label=_("Cut them into clips"), required=False)
    cut = forms.FloatField(
        label=_("Seconds in a clip"), min_value=SHORTEST_CUT, max_value=LONGEST_CUT, required=False
    )

    def __init__(self, batch: Import, data: Any = None) -> None:
        initial = {key: getattr(batch, key) for key in ("scene", "split", "language", "encoding")}
        cut = {"should_cut": batch.cut is not None, "cut": f"{batch.cut or USUAL_CUT:g}"}
        initial["times"] = Import.Times.EVENTS if batch.reads_events else Import.Times.PARTS
        super().__init__(data, initial=initial | cut)
        self.batch = batch
        self.fields["scene"].widget.attrs["list"] = "scenes"
        languages = [("", _("As the file or the project says")), *language_choices()]
        self.fields["language"].choices = languages  # type: ignore[attr-defined]

        questions = {ANSWER + q.key: localized(q.prompt) for q in batch.project.questions.all()}
        roles = ROLE_NAMES | (TIMED_ROLE_NAMES if batch.reads_events else {}) | questions
        tables = sorted((batch.summary or {}).get("tables", []), key=lambda t: "error" not in t)
        self.tables = [
            table
            | {
                "layout": LAYOUT_NAMES.get(table.get("layout"), LAYOUT_NAMES["table"]),
                "chooser": add_chooser(self, batch, table, roles),
            }
            for table in tables[:TABLES_SHOWN]
        ]
        self.fields["left_out"] = forms.Field(widget=forms.MultipleHiddenInput, required=False)

    def options(self) -> dict[str, Any]:
        if not self.tables and any("-role-" in key for key in self.data):
            raise InputError("This import was changed on another page. Check it, and choose again.")
        chosen = self.cleaned_data
        columns, where = dict(self.batch.columns), dict(self.batch.where)
        for table in self.tables:
            if table.get("columns"):
                columns[table["name"]], where[table["name"]] = chosen[table["chooser"].name]
            elif "error" in table:  # There is no chooser with which to mend an earlier answer.
                columns[table["name"]], where[table["name"]] = {}, {}
        is_other_reading = chosen["times"] not in ("", self.initial["times"])
        if chosen["encoding"] != self.batch.encoding or is_other_reading:  # Other headings, then.
            columns, where = {}, {}
        return {
            **{key: chosen[key] for key in ("scene", "split", "language", "encoding")},
            "times": chosen["times"] if is_other_reading else self.batch.times,
            "cut": (chosen["cut"] or USUAL_CUT) if chosen["should_cut"] else None,
            "columns": {name: own for name, own in columns.items() if own},
            "where": {name: own for name, own in where.items() if own},
            "left_out": chosen["left_out"] or [],
        }


def add_chooser(
    form: forms.Form, batch: Import, table: dict[str, Any], roles: Mapping[str, Any]
) -> forms.BoundField:
    """Gives the form a column chooser for one of the import's files, as a preview describes it."""
    # Named after its file, since the order of the tables changes from preview to preview.
    name = f"file-{zlib.crc32(table['name'].encode()):x}"
    doubts = table.get("question", {}).get("doubts", ())
    form.fields[name] = forms.Field(
        widget=ColumnChooser(roles, table.get("columns", ()), doubts),
        initial=Answers(*batch.answers_for(table["name"])),
        required=False,
    )
    return form[name]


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
        "predictions": [x["name"] for x in form.tables if PREDICTED in _roles(x)],
        "unattributed": [x["name"] for x in form.tables if _is_unattributed(x)],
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


def _roles(table: dict[str, Any]) -> set[str]:
    """What the columns of a previewed file hold, whatever their language."""
    return {column["role"].partition(":")[0] for column in table.get("columns", ())}


def _is_unattributed(table: dict[str, Any]) -> bool:
    """Whether a file may give captions without saying if people or a model wrote them.

    One with an error counts, since the admin may choose its columns and import in one step.
    """
    roles = _roles(table)
    may_have_captions = CAPTION in roles or bool(roles and "error" in table)
    return may_have_captions and not roles & {"rater", "origin"}


def _findings(summary: dict[str, Any]) -> list[dict[str, Any]]:
    return [
        {
            "title": outcome.label,
            "tone": _TONES.get(outcome, ""),
            "only": _BROWSER_FILTERS.get(outcome),
            "count": count,
            "lines": lines[:MAX_LISTED],
            "more": count - len(lines[:MAX_LISTED]),
        }
        for outcome in Outcome
        if (count := summary["counts"].get(outcome)) and (lines := summary["examples"][outcome])
    ]
