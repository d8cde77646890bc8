from typing import Any

from django import forms
from django.utils.translation import gettext_lazy as _

from annotation.questions import question_labels
from annotation.translation.corrections import MAX_CHARACTERS
from annotation.translation.pairs import Pair, State
from earmark.services.translation.services import services
from projects.languages import language_choices, language_name
from projects.models import Project


class TranslationForm(forms.Form):
    def __init__(self, project: Project, *args: Any) -> None:
        super().__init__(*args)
        written = project.captions.filter(translation_of=None).values_list("language", flat=True)
        sources = [(code, language_name(code)) for code in sorted(written.distinct())]
        here = _("on this server")
        offered = [
            (key, f"{service.label} ({service.host or here})")
            for key, service in services().items()
        ]
        self.is_possible, self.has_services = bool(sources), bool(offered)
        self.fields["source"] = forms.ChoiceField(
            label=_("Translate from"), choices=sources, initial=project.language
        )
        self.fields["target"] = forms.ChoiceField(
            label=_("Translate into"),
            choices=language_choices(),
            initial="zh" if project.language == "en" else "en",
        )
        self.fields["service"] = forms.ChoiceField(label=_("Service"), choices=offered)


class PairFilterForm(forms.Form):
    state = forms.ChoiceField(
        label=_("State"), choices=[("", _("All")), *State.choices], required=False
    )
    search = forms.CharField(label=_("Search"), required=False, widget=forms.SearchInput)


class CorrectionForm(forms.Form):
    """A box for the caption and for each answer, with the original wording as its hint."""

    def __init__(self, pair: Pair, language: str, *args: Any) -> None:
        super().__init__(*args)
        original, translation = pair.original, pair.translation
        self.language = language
        self._add("text", _("Caption"), original.text, translation.text if translation else "")
        self.fields["text"].required = True
        prompts = question_labels(original.project)
        translated = translation.answers if translation else {}
        self.keys = [key for key in prompts | original.answers if original.answers.get(key)]
        for key in self.keys:
            label = prompts.get(key, key)
            self._add(f"answer-{key}", label, original.answers[key], translated.get(key, ""))

    def wording(self) -> dict[str, Any]:
        answers = {key: self.cleaned_data[f"answer-{key}"] for key in self.keys}
        return {"text": self.cleaned_data["text"], "answers": answers}

    def _add(self, name: str, label: Any, original: str, translation: str) -> None:
        self.fields[name] = forms.CharField(
            label=label,
            help_text=original,
            initial=translation,
            required=False,
            max_length=MAX_CHARACTERS,
            widget=forms.Textarea({"rows": 2, "lang": self.language}),
        )
