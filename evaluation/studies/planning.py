"""The planner's page."""

from collections.abc import Mapping
from dataclasses import asdict
from statistics import fmean, median
from typing import Any

from django import forms
from django.http import HttpRequest, HttpResponse
from django.shortcuts import render
from django.utils.translation import gettext_lazy as _

from ml.statistics.planner import ASSUMED_SPREAD, Goal, Spread, smallest_plan
from projects.access import for_admins
from projects.models import Member, Project

ASSUMED_SECONDS = 30
EVALUATOR_COUNTS = (4, 6, 8, 12, 20, 30, 50)
DEFAULTS = {"difference": 0.3, "evaluators": 8, "evaluators_per_clip": 3, "systems": 1, "power": 80}


class PlanForm(forms.Form):
    difference = forms.FloatField(label=_("Difference, in points"), min_value=0.01, max_value=8)
    evaluators = forms.IntegerField(label=_("Evaluators"), min_value=2, max_value=1000)
    evaluators_per_clip = forms.IntegerField(
        label=_("Evaluators per clip"), min_value=1, max_value=50
    )
    systems = forms.IntegerField(label=_("Systems"), min_value=1, max_value=50)
    power = forms.IntegerField(label=_("Chance of finding it (%)"), min_value=50, max_value=99)
    pilot = forms.TypedChoiceField(
        label=_("Based on"), coerce=int, empty_value=None, required=False
    )

    def __init__(self, project: Project, data: Mapping[str, Any]) -> None:
        super().__init__(DEFAULTS | dict(data))
        studies = project.studies.values_list("pk", "name", "analysis__all", "analysis__evaluators")
        self._pilots: dict[int, tuple[Spread, float]] = {}
        choices: list[tuple[Any, Any]] = [("", _("Assumed figures"))]
        for pk, name, result, evaluators in studies.filter(analysis__isnull=False):
            if spreads := [pair["spread"] for pair in result["comparisons"] if pair["spread"]]:
                pooled = {key: fmean(s[key] ** 2 for s in spreads) ** 0.5 for key in spreads[0]}
                seconds = median(each["median_seconds"] for each in evaluators.values())
                self._pilots[pk] = Spread(**pooled), seconds
                choices.append((pk, name))
        self.fields["pilot"].choices = choices  # type: ignore[attr-defined]

    def answer(self) -> dict[str, Any]:
        """The plan for the asked number of evaluators, and for some other numbers."""
        asked = self.cleaned_data
        spread, seconds = self._pilots.get(asked["pilot"], (ASSUMED_SPREAD, ASSUMED_SECONDS))
        pairs = asked["systems"] * (asked["systems"] + 1) // 2  # The references are compared too.
        goal = Goal(asked["difference"], asked["power"] / 100, pairs, spread)
        plans = {}
        for evaluators in sorted({asked["evaluators"], *EVALUATOR_COUNTS}):
            per_clip = min(evaluators, asked["evaluators_per_clip"])
            plan = smallest_plan(goal, evaluators, per_clip)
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


@for_admins
def planner(request: HttpRequest, actor: Member) -> HttpResponse:
    form = PlanForm(actor.project, request.GET.dict())
    answer = form.answer() if form.is_valid() else {}
    return render(request, "studies/planner.html", {"form": form, **answer})
