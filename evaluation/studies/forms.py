"""The forms that open a study, word its criteria in each language, and plan its size."""

import re
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import asdict
from itertools import chain
from statistics import median
from typing import Any

from django import forms
from django.forms import BoundField
from django.utils.text import slugify
from django.utils.translation import gettext
from django.utils.translation import gettext_lazy as _

from captioning.models import System
from earmark.errors import InputError
from earmark.files.recordings import recordings_of
from earmark.statistics.kinds import ANALYSES, from_json, goal_for
from earmark.statistics.significance import Spread, smallest_plan
from evaluation.models import Study
from evaluation.models.studies import Criterion, Texts
from evaluation.studies.kinds.base import (
    MAX_CRITERIA,
    MAX_SCORE,
    MAX_TEXT,
    Preset,
    StudyKind,
    scores_of,
)
from projects.languages import language_name
from projects.models import Project

EVALUATOR_COUNTS = (4, 6, 8, 12, 20, 30, 50)
DEFAULTS = {"evaluators": 8, "evaluators_per_clip": 3, "systems": 1, "criteria": 1, "power": 80}
INTERFACE_LANGUAGES = ("en", "zh")

_LABEL = re.compile(r"(\d{1,2})\s*[.:=：、–-]?\s*(.*)")


class SystemsField(forms.ModelMultipleChoiceField):
    def label_from_instance(self, obj: Any) -> str:
        about = " · ".join(filter(None, [obj.made_for, language_name(obj.language)]))
        return f"{obj.name} ({about})"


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

    class Meta:
        model = Study
        fields = [
            "name", "evaluators_per_clip", "references_shown", "each_score_once", "plain_text",
            "check_decoys", "check_repeats", "stops_early", "require_headphones",
        ]  # fmt: skip
        labels = {"name": _("Name")}
        help_texts = {
            "each_score_once": _(
                "As in the paper's examples. It needs as many captions as scores."
            ),
            "plain_text": _("Most models write neither, which would give their captions away."),
            "require_headphones": _(
                "Six short trials that are hard to pass over loudspeakers. About one in five "
                "people with headphones fails too."
            ),
            "stops_early": _(
                "Earmark looks after each tenth of the sheets, and closes the study once the best "
                "system differs clearly from all others. P-values and intervals allow for the "
                "looks. This cannot be changed later."
            ),
        }

    def __init__(self, project: Project, kind: StudyKind, *args: Any, **kwargs: Any) -> None:
        super().__init__(*args, **kwargs)
        self.kind = kind
        self.initial["references_shown"] = kind.references_shown
        self.fields["references_shown"].help_text = gettext(kind.references_hint)
        if not kind.has_scales:
            del self.fields["each_score_once"]
        systems = project.systems.select_related("snapshot")
        self.fields["systems"].queryset = systems  # type: ignore[attr-defined]
        self.initial["name"] = gettext("Study %(number)s") % {"number": project.studies.count() + 1}
        if newest := systems.last():
            self.initial["systems"] = systems.filter(
                snapshot=newest.snapshot, split=newest.split, language=newest.language
            )

    def study(self, criteria: list[Criterion]) -> Study:
        if not criteria:
            raise InputError("A study has from 1 to %(most)s criteria.", most=MAX_CRITERIA)
        self.instance.kind, self.instance.criteria = self.kind.name, criteria
        return self.instance


def presets_for(project: Project, kind: StudyKind) -> dict[str, Preset]:
    """The kind's presets, after the wording of the project's latest such study if that differs."""
    presets = {key: Preset(gettext(title), own) for key, (title, own) in kind.presets.items()}
    latest = project.studies.filter(kind=kind.name).values_list("name", "criteria").first()
    if latest is None:
        return presets
    name, criteria = latest
    if same := next((key for key, each in presets.items() if each.criteria == criteria), None):
        return {same: presets[same]} | presets
    return {"latest": Preset(gettext("As in “%(name)s”") % {"name": name}, criteria)} | presets


class LabelsField(forms.CharField):
    """Lines such as "1 Least useful", as the labels by score."""

    widget = forms.Textarea({"rows": 4})

    def clean(self, value: Any) -> dict[int, str]:
        labels = {}
        for line in filter(None, map(str.strip, super().clean(value).splitlines())):
            if not (match := _LABEL.fullmatch(line)) or len(match[2]) > MAX_TEXT:
                template = gettext("“%(line)s” is not a score followed by a short label.")
                raise forms.ValidationError(template % {"line": line[:50]})
            labels[int(match[1])] = match[2]
        return labels


class OneCriterionForm(forms.Form):
    """The one criterion of a study that has no scale."""

    def __init__(self, criterion: Criterion | None, data: Any, **options: Any) -> None:
        super().__init__(data, use_required_attribute=False, **options)
        self.given = criterion or Criterion(key="", name={}, question={}, lowest=1, labels=[])
        texts = [self.given["name"], self.given["question"], *self.given["labels"]]
        self.languages = list(dict.fromkeys(chain(INTERFACE_LANGUAGES, *texts)))
        self._parts: list[str] = []
        self._add_fields()

    def rows(self) -> Iterator[list[BoundField]]:
        """For each part of the criterion, a box for each language."""
        for part in self._parts:
            yield [self[f"{part}_{language}"] for language in self.languages]

    def criterion(self) -> Criterion:
        return self.given | {"question": self._texts("question")}

    def _add_fields(self) -> None:
        self._add_texts("question", gettext("Question"), self.given["question"])

    def _add_texts(
        self, part: str, title: str, texts: Texts, field: type[forms.CharField] = forms.CharField
    ) -> None:
        self._parts.append(part)
        for language in self.languages:
            box = self.fields[f"{part}_{language}"] = field(
                label=f"{title} ({language_name(language)})",
                initial=texts.get(language),
                required=False,
                max_length=None if field is LabelsField else MAX_TEXT,
            )
            box.widget.attrs["lang"] = language

    def _texts(self, part: str) -> Texts:
        return {
            code: text for code in self.languages if (text := self.cleaned_data[f"{part}_{code}"])
        }


class ScaleForm(OneCriterionForm):
    lowest = forms.IntegerField(label=_("Lowest score"), initial=1, min_value=0, max_value=1)
    highest = forms.IntegerField(
        label=_("Highest score"), initial=5, min_value=1, max_value=MAX_SCORE
    )
    remove = forms.BooleanField(label=_("Leave this criterion out"), required=False)

    def clean(self) -> None:
        if self.errors:
            return
        for language in self.languages:
            if self.cleaned_data[f"labels_{language}"].keys() - set(self._scores()):
                self.add_error(f"labels_{language}", _("A label is for a score outside the scale."))

    def criterion(self) -> Criterion:
        by_language = {code: self.cleaned_data[f"labels_{code}"] for code in self.languages}
        name = self._texts("name")
        return Criterion(
            # Exports name a criterion by its key, so that cannot change once the study is open.
            key=self.given["key"]
            if self.fields["lowest"].disabled
            else slugify(name.get("en", "")),
            name=name,
            question=self._texts("question"),
            lowest=self.cleaned_data["lowest"],
            labels=[
                {code: labels[score] for code, labels in by_language.items() if labels.get(score)}
                for score in self._scores()
            ],
        )

    def _scores(self) -> range:
        return range(self.cleaned_data["lowest"], self.cleaned_data["highest"] + 1)

    def _add_fields(self) -> None:
        self._add_texts("name", gettext("Criterion"), self.given["name"])
        super()._add_fields()
        labels = dict(zip(scores_of(self.given), self.given["labels"], strict=True))
        lines = {
            code: "\n".join(f"{n} {texts[code]}" for n, texts in labels.items() if texts.get(code))
            for code in self.languages
        }
        self._add_texts("labels", gettext("Labels"), lines, LabelsField)
        if labels:
            self.fields["lowest"].initial, self.fields["highest"].initial = min(labels), max(labels)


class CriteriaForms:
    """A form for each criterion. Until the study `is_open`, a scale also gets blank ones."""

    def __init__(
        self, kind: StudyKind, criteria: Sequence[Criterion], data: Any, *, is_open: bool = False
    ) -> None:
        form = ScaleForm if kind.has_scales else OneCriterionForm
        blanks = MAX_CRITERIA - len(criteria) if kind.has_scales and not is_open else 0
        self.forms = [
            form(each, data, prefix=f"criterion{number}", empty_permitted=each is None)
            for number, each in enumerate([*criteria, *[None] * blanks], start=1)
        ]
        for each in self.forms if is_open and kind.has_scales else []:
            each.fields["lowest"].disabled = each.fields["highest"].disabled = True
            del each.fields["remove"]

    def is_valid(self) -> bool:
        return all(form.is_valid() for form in self.forms)

    def criteria(self) -> list[Criterion]:
        filled = [form for form in self.forms if form.cleaned_data]
        return [form.criterion() for form in filled if not form.cleaned_data.get("remove")]


class PlanForm(forms.Form):
    difference = forms.FloatField()  # The kind gives its label and its limit.
    evaluators = forms.IntegerField(label=_("Listeners"), min_value=2, max_value=1000)
    evaluators_per_clip = forms.IntegerField(
        label=_("Listeners per clip"), min_value=1, max_value=50
    )
    recordings = forms.IntegerField(
        label=_("Recordings, if clips share them"), min_value=2, required=False
    )
    systems = forms.IntegerField(label=_("Systems"), min_value=1, max_value=50)
    criteria = forms.IntegerField(label=_("Criteria"), min_value=1, max_value=MAX_CRITERIA)
    power = forms.IntegerField(label=_("Chance of finding it (%)"), min_value=50, max_value=99)
    pilot = forms.TypedChoiceField(
        label=_("Based on"), coerce=int, empty_value=None, required=False
    )
    stops_early = forms.BooleanField(label=_("Stop as soon as the verdict is in"), required=False)

    def __init__(self, project: Project, kind: StudyKind, data: Mapping[str, Any]) -> None:
        own = {"difference": kind.assumed_difference, "recordings": _recordings(project)}
        super().__init__(DEFAULTS | own | dict(data))
        self.kind = kind
        self.fields["difference"] = forms.FloatField(
            label=gettext(kind.difference_label), min_value=0.01, max_value=kind.largest_difference
        )
        if not kind.has_scales:
            del self.fields["criteria"]
        studies = project.studies.filter(kind=kind.name, analysis__isnull=False)
        self._pilots: dict[int, tuple[Spread, float]] = {}
        choices: list[tuple[Any, Any]] = [("", _("Assumed figures"))]
        for pk, name, result, evaluators in studies.values_list(
            "pk", "name", "analysis__all", "analysis__evaluators"
        ):
            if evaluators and (spread := from_json(result).spread):
                seconds = median(each["median_seconds"] for each in evaluators.values())
                self._pilots[pk] = spread, seconds
                choices.append((pk, name))
        self.fields["pilot"].choices = choices  # type: ignore[attr-defined]

    def answer(self) -> dict[str, Any]:
        """The plan for the asked number of evaluators, and for some other numbers."""
        asked, kind = self.cleaned_data, self.kind
        criteria = asked.get("criteria", 1)
        assumed = ANALYSES[kind.name].assumed_spread, kind.assumed_seconds * (criteria + 1) / 2
        spread, seconds = self._pilots.get(asked["pilot"], assumed)
        goal = goal_for(
            kind.name,
            asked["difference"],
            asked["power"] / 100,
            systems=asked["systems"] + 1,  # The references are compared too.
            criteria=criteria,
            spread=spread,
            stopping=asked["stops_early"],
        )
        plans = {}
        for evaluators in sorted({asked["evaluators"], *EVALUATOR_COUNTS}):
            per_clip = min(evaluators, asked["evaluators_per_clip"])
            plan = smallest_plan(goal, evaluators, per_clip, asked["recordings"])
            plans[evaluators] = {
                "evaluators": evaluators,
                "evaluators_per_clip": per_clip,
                "clips": plan and plan.clips,
                "sheets": plan and plan.sheets,
                "hours": plan and plan.hours(seconds),
                "seconds_each": plan and plan.sheets * seconds / evaluators,
            }
        return {
            "plan": plans[asked["evaluators"]],
            "plans": list(plans.values()),
            "spread": asdict(spread),
            "seconds_per_sheet": seconds,
        }


def _recordings(project: Project) -> int | None:
    """How many the clips of the latest system's split come from; None if no clips share one."""
    clips = project.clips.offerable()
    if split := project.systems.order_by("pk").values_list("split", flat=True).last():
        clips = clips.filter(split=split)
    recordings = recordings_of(clips.values_list("name", "source"))
    count = len(set(recordings.values()))
    return max(2, count) if count < len(recordings) else None
