from typing import Any

from django import forms
from django.utils.translation import gettext_lazy as _

from annotation.dataset.selection import languages_of
from captioning.captioners.choices import MAX_PROMPT, Choice, choose, offered, trained_captioners
from captioning.models import Snapshot
from captioning.systems import default_split
from earmark.errors import InputError
from projects.languages import language_name
from projects.models import Project


class CaptionerForm(forms.Form):
    """The choice of a captioner. `captioners/choice.html` shows it."""

    is_plain = False  # Whether it asks for captions without events, also in a timed project.

    captioner = forms.ChoiceField(label=_("Captioner"))
    prompt = forms.CharField(
        label=_("Prompt"),
        help_text=_("If empty, the service's own prompt for the language is used."),
        required=False,
        max_length=MAX_PROMPT,
        widget=forms.Textarea({"rows": 2}),
    )

    def __init__(self, project: Project, *args: Any, **kwargs: Any) -> None:
        super().__init__(*args, **kwargs)
        self.project, self.config_error = project, None
        try:
            self.captioners = offered(project, plain=self.is_plain)
        except InputError as error:  # The project's own models still work.
            self.captioners, self.config_error = trained_captioners(project), error
        self.has_captioners = bool(self.captioners)
        field: Any = self.fields["captioner"]
        field.choices = [
            (key, f"{each.name} ({each.host})" if each.host else each.name)
            for key, each in self.captioners.items()
        ]

    def choice(self, language: str = "") -> Choice:
        given = self.cleaned_data
        return choose(
            self.project, given["captioner"], language, given["prompt"], plain=self.is_plain
        )


class SystemForm(CaptionerForm):
    clips = forms.ChoiceField(label=_("Clips"), required=False)
    language = forms.ChoiceField(label=_("Language"))
    name = forms.CharField(
        label=_("Name"),
        help_text=_("For tables. By default, the captioner's."),
        required=False,
        max_length=200,
    )

    def __init__(self, project: Project, *args: Any, **kwargs: Any) -> None:
        super().__init__(project, *args, **kwargs)
        snapshots = list(project.snapshots.all())
        self.splits = {
            f"{snapshot.number}/{split}": (snapshot, split)
            for snapshot in snapshots
            for split in dict.fromkeys([default_split(snapshot), *sorted(snapshot.splits)])
        }
        languages = languages_of(project)
        fields: dict[str, Any] = self.fields
        fields["language"].choices = {code: language_name(code) for code in languages}
        fields["clips"].choices = {
            key: f"{snapshot} · {split} ({snapshot.splits[split]:,})"
            for key, (snapshot, split) in self.splits.items()
        } | {"": _("All of the project's clips")}

    def split(self) -> tuple[Snapshot | None, str]:
        return self.splits.get(self.cleaned_data["clips"], (None, ""))
