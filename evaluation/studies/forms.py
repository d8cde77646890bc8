from typing import Any

from django import forms
from django.utils.translation import gettext
from django.utils.translation import gettext_lazy as _

from captioning.models import System
from earmark.errors import InputError
from evaluation.models import Study
from evaluation.models.studies import Criterion
from evaluation.studies.criteria import MAX_CRITERIA, Preset
from evaluation.studies.kinds.base import Kind
from projects.languages import language_name
from projects.models import Project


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

    def __init__(self, project: Project, kind: Kind, *args: Any, **kwargs: Any) -> None:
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


def presets_for(project: Project, kind: Kind) -> dict[str, Preset]:
    """The kind's presets, after the wording of the project's latest such study if that differs."""
    presets = {key: Preset(gettext(title), own) for key, (title, own) in kind.presets.items()}
    latest = project.studies.filter(kind=kind.name).values_list("name", "criteria").first()
    if latest is None:
        return presets
    name, criteria = latest
    if same := next((key for key, each in presets.items() if each.criteria == criteria), None):
        return {same: presets[same]} | presets
    return {"latest": Preset(gettext("As in “%(name)s”") % {"name": name}, criteria)} | presets
