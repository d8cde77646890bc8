"""The planner's page."""

from collections.abc import Mapping
from dataclasses import asdict
from statistics import median
from typing import Any

from django import forms
from django.http import HttpRequest, HttpResponse
from django.shortcuts import render
from django.utils.translation import gettext
from django.utils.translation import gettext_lazy as _

from earmark.files.recordings import recordings_of
from earmark.statistics.planner import ASSUMED_SPREADS, Spread, goal_for, smallest_plan
from earmark.statistics.results import from_json
from evaluation.studies.criteria import MAX_CRITERIA
from evaluation.studies.kinds import KINDS, kind_named
from evaluation.studies.kinds.base import Kind
from projects.access import for_admins
from projects.models import Member, Project

EVALUATOR_COUNTS = (4, 6, 8, 12, 20, 30, 50)
DEFAULTS = {"evaluators": 8, "evaluators_per_clip": 3, "systems": 1, "criteria": 1, "power": 80}


class PlanForm(forms.Form):
    difference = forms.FloatField()  # The kind gives its label and its limit.
    evaluators = forms.IntegerField(label=_("Evaluators"), min_value=2, max_value=1000)
    evaluators_per_clip = forms.IntegerField(
        label=_("Evaluators per clip"), min_value=1, max_value=50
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

    def __init__(self, project: Project, kind: Kind, data: Mapping[str, Any]) -> None:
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
            if spread := from_json(result).spread:
                seconds = median(each["median_seconds"] for each in evaluators.values())
                self._pilots[pk] = spread, seconds
                choices.append((pk, name))
        self.fields["pilot"].choices = choices  # type: ignore[attr-defined]

    def answer(self) -> dict[str, Any]:
        """The plan for the asked number of evaluators, and for some other numbers."""
        asked, kind = self.cleaned_data, self.kind
        criteria = asked.get("criteria", 1)
        assumed = ASSUMED_SPREADS[kind.name], kind.assumed_seconds * (criteria + 1) / 2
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


@for_admins
def planner(request: HttpRequest, actor: Member) -> HttpResponse:
    kind = kind_named(request.GET.get("kind"))
    form = PlanForm(actor.project, kind, request.GET.dict())
    answer = form.answer() if form.is_valid() else {}
    context = {"kinds": KINDS.values(), "kind": kind, "form": form}
    return render(request, "studies/planner.html", context | answer)
