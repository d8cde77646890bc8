from collections.abc import Mapping
from typing import Any

from django import forms
from django.utils.translation import gettext
from django.utils.translation import gettext_lazy as _

from annotation.importing.views import ENCODINGS, add_chooser
from annotation.models import Import
from annotation.uploads import ROLE_NAMES
from captioning.captioners.forms import CaptionerForm
from captioning.uploads import CaptionsUploadForm
from evaluation.comparing.files import REFERENCES, SYSTEM
from evaluation.comparing.jobs import LEFT_OUT, chosen_for
from evaluation.studies.kinds import KINDS
from evaluation.studies.kinds.scale import SCALE_PRESETS
from projects.errors import explain
from projects.languages import language_choices

FILE_ROLES = {
    SYSTEM: _("A system's captions"),
    REFERENCES: _("References, written by people"),
    LEFT_OUT: _("Leave this file out"),
}


class ComparisonForm(forms.Form):
    """What each uploaded file is, and the few choices of the study. Empty means the default."""

    CHOICES = ("kind", "preset", "clips", "evaluators_per_clip", "language", "captioners")

    name = forms.CharField(label=_("Name of the project"), max_length=200, required=False)
    kind = forms.ChoiceField(label=_("Kind of study"), required=False)
    preset = forms.ChoiceField(label=_("Question of a scale"), required=False)
    clips = forms.IntegerField(label=_("Clips"), min_value=1, required=False)
    evaluators_per_clip = forms.IntegerField(
        label=_("Listeners per clip"), min_value=1, max_value=50, required=False
    )
    language = forms.ChoiceField(label=_("Language of the captions"), required=False)
    encoding = forms.ChoiceField(label=_("Encoding"), choices=ENCODINGS, required=False)
    captioners = forms.MultipleChoiceField(
        label=_("Captioners to compare too"), widget=forms.CheckboxSelectMultiple, required=False
    )

    def __init__(self, batch: Import, preview: Mapping[str, Any], data: Any = None) -> None:
        own = {"name": batch.project.name, "encoding": batch.encoding}
        super().__init__(data, initial=own | chosen_for(batch)["choices"])
        self.batch = batch
        fields: dict[str, Any] = self.fields
        kinds = [(name, gettext(kind.title)) for name, kind in KINDS.items()]
        fields["kind"].choices = [("", _("Whichever fits")), *kinds]
        presets = [(key, gettext(preset.title)) for key, preset in SCALE_PRESETS.items()]
        fields["preset"].choices = [("", _("Whichever fits")), *presets]
        fields["language"].choices = [("", _("Recognise it")), *language_choices()]
        fields["captioners"].choices = [
            (key, f"{each.name}: {explain(each.notice)}")
            for key, each in CaptionerForm(batch.project).captioners.items()
        ]
        for name in ("clips", "evaluators_per_clip"):
            fields[name].widget.attrs["placeholder"] = (preview.get("size") or {}).get(name, "")
        self.tables = [table | self._fields_for(table) for table in preview.get("files", [])]

    def _fields_for(self, table: dict[str, Any]) -> dict[str, forms.BoundField]:
        roles = CaptionsUploadForm.roles if table["role"] == SYSTEM else ROLE_NAMES
        chooser = add_chooser(self, self.batch, table, roles)
        self.fields[name := f"{chooser.name}-is"] = forms.ChoiceField(
            label=_("What this file is"), choices=FILE_ROLES, initial=table["role"]
        )
        return {"chooser": chooser, "role_field": self[name]}

    def chosen(self) -> dict[str, Any]:
        """In the form of `chosen_for`."""
        given = self.cleaned_data
        return {
            "choices": {key: given[key] for key in self.CHOICES if given[key]},
            "roles": {table["name"]: given[table["role_field"].name] for table in self.tables},
        }

    def options(self) -> dict[str, Any]:
        """The import's. Columns are chosen anew for a file that is read in another way."""
        given, roles = self.cleaned_data, self.chosen()["roles"]
        answers = {
            table["name"]: given[table["chooser"].name]
            for table in self.tables
            if roles[table["name"]] == table["role"] and given["encoding"] == self.batch.encoding
        }
        return {
            "encoding": given["encoding"],
            "columns": {name: own.mapping for name, own in answers.items() if own.mapping},
            "where": {name: own.where for name, own in answers.items() if own.where},
        }

    def is_as_previewed(self) -> bool:
        previewed = {
            "choices": chosen_for(self.batch)["choices"],
            "roles": {table["name"]: table["role"] for table in self.tables},
        }
        options = self.options().items()
        return self.chosen() == previewed and all(getattr(self.batch, k) == v for k, v in options)
