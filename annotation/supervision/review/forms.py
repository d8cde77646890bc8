from typing import Any

from django import forms
from django.utils.translation import gettext_lazy as _

from annotation.models import Caption
from annotation.questions import question_labels
from annotation.supervision.review.decisions import MAX_TEXT

_ANSWER = "answer-"


class EditForm(forms.Form):
    text = forms.CharField(
        label=_("Caption"), max_length=MAX_TEXT, widget=forms.Textarea({"rows": 3})
    )
    revision = forms.IntegerField(widget=forms.HiddenInput)
    version = forms.IntegerField(widget=forms.HiddenInput, required=False)

    def __init__(self, data: Any, caption: Caption) -> None:
        shown = {"revision": caption.revisions.count(), "version": caption.version}
        super().__init__(data, initial={"text": caption.text, **shown})
        prompts = question_labels(caption.project) | (caption.asked.labels if caption.asked else {})
        current = caption.project.questions.values_list("key", flat=True)
        for key in dict.fromkeys([*current, *caption.answers]):
            self.fields[_ANSWER + key] = forms.CharField(
                label=prompts.get(key, key),
                initial=caption.answers.get(key, ""),
                max_length=MAX_TEXT,
                required=False,
                widget=forms.Textarea({"rows": 1}),
            )

    def arguments(self) -> dict[str, Any]:
        """The arguments for `decide`, with a browser's CR LF turned into LF."""
        values = dict(self.cleaned_data)
        shown = {"revision": values.pop("revision"), "version": values.pop("version")}
        if shown["version"] is not None:  # It covers edits too.
            del shown["revision"]
        texts = {name: value.replace("\r\n", "\n") for name, value in values.items()}
        text = texts.pop("text")
        answers = {name.removeprefix(_ANSWER): value for name, value in texts.items()}
        return {"decision": "edit", "text": text, "answers": answers, **shown}
