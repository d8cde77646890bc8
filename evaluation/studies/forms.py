from collections.abc import Iterator, Sequence
from typing import Any

from django import forms
from django.forms import BoundField
from django.utils.translation import gettext
from django.utils.translation import gettext_lazy as _

from captioning.models import System
from evaluation.models import Study
from evaluation.studies.scales import (
    FEWEST_SCORES,
    MAX_TEXT,
    MOST_SCORES,
    QUESTION,
    Texts,
    default_scale,
)
from projects.languages import language_name
from projects.models import Project

INTERFACE_LANGUAGES = ("en", "zh")


class SystemsField(forms.ModelMultipleChoiceField):
    def label_from_instance(self, obj: Any) -> str:
        return f"{obj.name} ({obj.snapshot}, {obj.split}, {language_name(obj.language)})"


class StudyForm(forms.ModelForm):
    systems = SystemsField(
        System.objects.none(), label=_("Systems"), widget=forms.CheckboxSelectMultiple
    )
    sample = forms.IntegerField(
        label=_("Clips"),
        help_text=_("A random sample. Leave it empty to take all of them."),
        min_value=1,
        required=False,
    )
    scores = forms.IntegerField(
        label=_("Highest score"), initial=4, min_value=FEWEST_SCORES, max_value=MOST_SCORES
    )

    class Meta:
        model = Study
        fields = [
            "name", "evaluators_per_clip", "references_shown", "each_score_once", "plain_text",
            "check_decoys", "check_repeats",
        ]  # fmt: skip
        labels = {"name": _("Name")}
        help_texts = {
            "each_score_once": _(
                "As in the paper's examples. It needs as many captions as scores."
            ),
            "plain_text": _("Most models write neither, which would give their captions away."),
        }

    def __init__(self, project: Project, *args: Any, **kwargs: Any) -> None:
        super().__init__(*args, **kwargs)
        self.project = project
        systems = project.systems.select_related("snapshot")
        self.fields["systems"].queryset = systems  # type: ignore[attr-defined]
        self.initial["name"] = gettext("Study %(number)s") % {"number": project.studies.count() + 1}
        if newest := systems.last():
            self.initial["systems"] = systems.filter(
                snapshot=newest.snapshot, split=newest.split, language=newest.language
            )

    def study(self) -> Study:
        """The unsaved study, worded like the latest one with as many scores."""
        scores = self.cleaned_data["scores"]
        earlier = self.project.studies.values_list("question", "scale")
        self.instance.question, self.instance.scale = next(
            (wording for wording in earlier if len(wording[1]) == scores),
            (QUESTION, default_scale(scores)),
        )
        return self.instance


class WordingForm(forms.Form):
    """A row for the question and one for each score, with a box for each language."""

    def __init__(self, study: Study, *args: Any) -> None:
        super().__init__(*args)
        self._texts = [study.question, *study.scale]
        self._titles = [gettext("Question"), *map(str, range(1, study.top_score + 1))]
        self.languages = list(dict.fromkeys([*INTERFACE_LANGUAGES, *study.question]))
        for row, (title, texts) in enumerate(zip(self._titles, self._texts, strict=True)):
            for language in self.languages:
                label = f"{title}, {language_name(language)}"
                self.fields[f"{language}-{row}"] = forms.CharField(
                    initial=texts.get(language),
                    required=False,
                    max_length=MAX_TEXT,
                    widget=forms.TextInput({"aria-label": label, "lang": language}),
                )

    def rows(self) -> Iterator[tuple[str, Sequence[BoundField]]]:
        for row, title in enumerate(self._titles):
            yield title, [self[f"{language}-{row}"] for language in self.languages]

    def wording(self) -> list[Texts]:
        """The question, then the scale."""
        return [
            texts | {code: self.cleaned_data[f"{code}-{row}"] for code in self.languages}
            for row, texts in enumerate(self._texts)
        ]
