from typing import Any

from django import forms
from django.utils.translation import gettext_lazy as _

from annotation.models import Caption
from annotation.supervision.review.decisions import MAX_TEXT
from projects.languages import localized

_ANSWER = "answer-"


class EditForm(forms.Form):
    text = forms.CharField(
        label=_("Caption"), max_length=MAX_TEXT, widget=forms.Textarea({"rows": 3})
    )
    revision = forms.IntegerField(widget=forms.HiddenInput)

    def __init__(self, data: Any, caption: Caption) -> None:
        super().__init__(
            data, initial={"text": caption.text, "revision": caption.revisions.count()}
        )
        prompts = {each.key: localized(each.prompt) for each in caption.project.questions.all()}
        for key in dict.fromkeys([*prompts, *caption.answers]):
            self.fields[_ANSWER + key] = forms.CharField(
                label=prompts.get(key, key),
                initial=caption.answers.get(key, ""),
                max_length=MAX_TEXT,
                required=False,
                widget=forms.Textarea({"rows": 1}),
            )

    def arguments(self) -> dict[str, Any]:
        """For `decide`. Browsers send line breaks as CR LF, which must not count as a change."""
        values = dict(self.cleaned_data)
        revision = values.pop("revision")
        texts = {name: value.replace("\r\n", "\n") for name, value in values.items()}
        text = texts.pop("text")
        answers = {name.removeprefix(_ANSWER): value for name, value in texts.items()}
        return {"decision": "edit", "text": text, "answers": answers, "revision": revision}
