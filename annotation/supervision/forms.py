"""The forms for questions and rules, and for editing a caption."""

from collections.abc import Mapping
from itertools import chain, repeat
from typing import Any

from django import forms
from django.conf import settings
from django.utils.translation import gettext_lazy as _

from annotation.models import Caption, RatingRules
from annotation.questions import MAX_WORDING
from annotation.supervision.rules import CHECKS, MAX_PROSE

# Raters read these texts in the language of their interface.
LANGUAGES = {code.partition("-")[0]: name for code, name in settings.LANGUAGES}


class ByLanguage(forms.MultiWidget):
    template_name = "supervision/by_language.html"

    def __init__(self, rows: int) -> None:
        super().__init__(
            {
                code: forms.Textarea({"rows": rows, "lang": code, "title": name})
                for code, name in LANGUAGES.items()
            }
        )

    def decompress(self, value: Mapping[str, str] | None) -> list[str]:
        return [(value or {}).get(code, "") for code in LANGUAGES]


class TextsField(forms.MultiValueField):
    """One text, in a box for each language."""

    def __init__(self, *, rows: int, max_length: int, **options: Any) -> None:
        boxes = [forms.CharField(max_length=max_length, required=False) for _code in LANGUAGES]
        super().__init__(
            boxes, widget=ByLanguage(rows), required=False, require_all_fields=False, **options
        )

    def compress(self, data_list: list[str]) -> dict[str, str]:
        return dict(zip(LANGUAGES, data_list, strict=False))


class QuestionForm(forms.Form):
    prompt = TextsField(label=_("Question"), rows=2, max_length=MAX_WORDING)
    hint = TextsField(label=_("Hint"), rows=2, max_length=MAX_WORDING)


class NewQuestionForm(QuestionForm):
    key = forms.SlugField(
        label=_("Key"),
        max_length=50,
        help_text=_("Such as mood, which exports call answer_mood. It cannot be changed later."),
    )


class ChecksForm(forms.ModelForm):
    class Meta:
        model = RatingRules
        fields = [*CHECKS, "count_imported"]
        help_texts = {
            "count_imported": _(
                "A clip that came with captions in the project's language then needs that many "
                "fewer raters."
            )
        }


class TextsForm(forms.Form):
    guidelines = TextsField(
        label=_("Guidelines"),
        rows=8,
        max_length=MAX_PROSE,
        help_text=_("Plain text. Raters open it with one key while they work."),
    )
    consent = TextsField(
        label=_("Consent"),
        rows=6,
        max_length=MAX_PROSE,
        help_text=_(
            "Raters must agree to this before their first clip. Leave it empty to skip it."
        ),
    )


class ExampleForm(forms.Form):
    text = TextsField(label=_("A good caption, and why"), rows=2, max_length=MAX_WORDING * 4)


class WordingForm(forms.Form):
    """A box for a caption's text, and one for each answer whose key is in `labels`."""

    def __init__(
        self,
        data: Any,
        caption: Caption,
        labels: Mapping[str, str],
        max_length: int,
        original: Caption | None = None,
    ) -> None:
        """There is a box for each event of `original` too, whose spans stay as they are."""
        super().__init__(data)
        self.keys, self.events = list(labels), original.events if original else []
        is_text_optional = not (original or caption).text
        headings: list[Any] = [_("Caption"), *labels.values()]
        headings += [_("Event %(number)s") % {"number": n + 1} for n in range(len(self.events))]
        for (name, text), label in zip(self.texts_of(caption).items(), headings, strict=True):
            self.fields[name] = forms.CharField(
                label=label,
                initial=text,
                required=name.startswith("event") or (name == "text" and not is_text_optional),
                max_length=max_length,
                widget=forms.Textarea({"rows": 2, "lang": caption.language}),
            )

    def texts_of(self, caption: Caption) -> dict[str, str]:
        """The caption's text, answers and events, by the name of their field."""
        answers = {f"answer-{key}": caption.answers.get(key, "") for key in self.keys}
        sentences = chain((event["caption"] for event in caption.events), repeat(""))
        events = {f"event-{n}": next(sentences) for n in range(len(self.events))}
        return {"text": caption.text, **answers, **events}

    def wording(self) -> dict[str, Any]:
        """What was typed, with a browser's CR LF turned into LF."""
        typed = {name: text.replace("\r\n", "\n") for name, text in self.cleaned_data.items()}
        answers = {key: typed[f"answer-{key}"] for key in self.keys}
        events = [each | {"caption": typed[f"event-{n}"]} for n, each in enumerate(self.events)]
        return {"text": typed["text"], "answers": answers, "events": events or None}
