from typing import Any

from django import forms
from django.utils.translation import gettext_lazy as _

from annotation.supervision.forms import TextsField
from evaluation.models import Study
from evaluation.practice.editing import MAX_EXPLANATION, references_of, usable_clips
from evaluation.studies.kinds import kind_of
from projects.models import Clip

SUGGESTED_CAPTIONS = 3


class ExplanationForm(forms.Form):
    explanation = TextsField(
        label=_("Explanation"),
        rows=3,
        max_length=MAX_EXPLANATION,
        help_text=_("Evaluators read this after they have answered, beside your answer."),
    )


class PracticeSheetForm(ExplanationForm):
    captions = forms.CharField(
        label=_("Captions"),
        widget=forms.Textarea({"rows": 4}),
        help_text=_("One on each line. Include the kinds of mistake that evaluators should catch."),
    )
    field_order = ["captions", "explanation"]

    def __init__(self, study: Study, clip: Clip, data: Any) -> None:
        count = kind_of(study).sheet_size(study) or SUGGESTED_CAPTIONS
        lines = (" ".join(caption.text.split()) for caption in references_of(study, clip)[:count])
        super().__init__(data, initial={"captions": "\n".join(lines)})

    def clean_captions(self) -> list[str]:
        return self.cleaned_data["captions"].splitlines()


class ClipForm(forms.Form):
    name = forms.CharField(label=_("A clip's name, or a part of it"), required=False)
    id = forms.IntegerField(required=False, widget=forms.HiddenInput)  # Of the one that was found.

    def clip(self, study: Study) -> Clip | None:
        """The clip that was asked for or, if none was, any that is not in use for practice yet."""
        if not self.is_valid():
            return None
        clips = usable_clips(study)
        if pk := self.cleaned_data["id"]:
            return clips.filter(pk=pk).first()
        if name := self.cleaned_data["name"]:
            return clips.filter(name=name).first() or clips.filter(name__icontains=name).first()
        return clips.exclude(practice_sheets__study=study).order_by("?").first()
