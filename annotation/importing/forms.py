"""The choices on an import's preview page."""

import zlib
from typing import Any

from django import forms
from django.utils.translation import gettext_lazy as _

from annotation.importing.actions import LONGEST_CUT, SHORTEST_CUT
from annotation.importing.sources import USUAL_CUT
from annotation.models import Import
from annotation.uploads import ROLE_NAMES, Answers, ColumnChooser
from earmark.files import ANSWER
from projects.languages import language_choices, localized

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
    "slam_llm": "SLAM-LLM",
    "harness": _("An evaluation harness's log"),
    "batch": _("Replies to a batch of requests"),
    "subtitles": _("Subtitles"),
    "sidecar": _("Captions beside their recording"),
    "metadata": _("Details of clips"),
    "table": _("Plain table"),
}


class OptionsForm(forms.Form):
    scene = forms.CharField(label=_("Scene"), max_length=200, required=False)
    split = forms.CharField(label=_("Split"), max_length=100, required=False)
    language = forms.ChoiceField(label=_("Language of the captions"), required=False)
    encoding = forms.ChoiceField(label=_("Encoding"), choices=ENCODINGS, required=False)
    should_cut = forms.BooleanField(label=_("Cut them into clips"), required=False)
    cut = forms.FloatField(
        label=_("Seconds in a clip"), min_value=SHORTEST_CUT, max_value=LONGEST_CUT, required=False
    )

    def __init__(self, batch: Import, data: Any = None) -> None:
        initial = {key: getattr(batch, key) for key in ("scene", "split", "language", "encoding")}
        cut = {"should_cut": batch.cut is not None, "cut": f"{batch.cut or USUAL_CUT:g}"}
        super().__init__(data, initial=initial | cut)
        self.batch = batch
        self.fields["scene"].widget.attrs["list"] = "scenes"
        languages = [("", _("As the file or the project says")), *language_choices()]
        self.fields["language"].choices = languages  # type: ignore[attr-defined]

        questions = {ANSWER + q.key: localized(q.prompt) for q in batch.project.questions.all()}
        tables = sorted((batch.summary or {}).get("tables", []), key=lambda t: "error" not in t)
        self.tables = [
            table
            | {
                "layout": LAYOUT_NAMES.get(table.get("layout"), LAYOUT_NAMES["table"]),
                "chooser": self._chooser(table, ROLE_NAMES | questions),
            }
            for table in tables[:TABLES_SHOWN]
        ]
        self.fields["left_out"] = forms.Field(widget=forms.MultipleHiddenInput, required=False)

    def options(self) -> dict[str, Any]:
        chosen = self.cleaned_data
        columns, where = dict(self.batch.columns), dict(self.batch.where)
        for table in self.tables:
            if table.get("columns"):
                columns[table["name"]], where[table["name"]] = chosen[table["chooser"].name]
            elif "error" in table:  # There is no chooser with which to mend an earlier answer.
                columns[table["name"]], where[table["name"]] = {}, {}
        if chosen["encoding"] != self.batch.encoding:  # The headings are then other words.
            columns, where = {}, {}
        return {
            **{key: chosen[key] for key in ("scene", "split", "language", "encoding")},
            "cut": (chosen["cut"] or USUAL_CUT) if chosen["should_cut"] else None,
            "columns": {name: own for name, own in columns.items() if own},
            "where": {name: own for name, own in where.items() if own},
            "left_out": chosen["left_out"] or [],
        }

    def _chooser(self, table: dict[str, Any], roles: dict[str, Any]) -> forms.BoundField:
        # Named after its file, since the order of the tables changes from preview to preview.
        name = f"file-{zlib.crc32(table['name'].encode()):x}"
        doubts = table.get("question", {}).get("doubts", ())
        self.fields[name] = forms.Field(
            widget=ColumnChooser(roles, table.get("columns", ()), doubts),
            initial=Answers(*self.batch.answers_for(table["name"])),
            required=False,
        )
        return self[name]
