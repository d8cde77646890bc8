"""False differences, interval coverage and the planner's power, in generated studies."""

import argparse
import gc
from dataclasses import astuple

import numpy as np

from benchmarks.simulators.scale_studies import Design, Effects, measure, simulate
from earmark.statistics.clustered import fit_means
from earmark.statistics.significance import PowerGoal, Spread, StudyPlan, power

TWO = dict.fromkeys(["human", "a"], 0.3)
FIVE = dict.fromkeys(["human", "a", "b", "c", "d"], 0.3)
USUAL = Effects()
STRONG_TASTES = Effects(taste=0.35)
POOR = dict.fromkeys(TWO, -1.5)
CASES = {
    "The paper's: 371 clips, 8 evaluators": (Design(), USUAL, TWO),
    "The same, strong tastes": (Design(), STRONG_TASTES, TWO),
    "The same, 20% of ratings missing": (Design(missing=0.2), USUAL, TWO),
    "100 clips, 8 evaluators, five systems": (Design(100, 8, 8), STRONG_TASTES, FIVE),
    "100 clips, 8 evaluators, mostly 1s": (Design(100, 8, 8), USUAL, POOR),
    "100 clips, 2 evaluators": (Design(100, 2, 2), STRONG_TASTES, TWO),
    "100 clips, 3 evaluators": (Design(100, 3, 3), STRONG_TASTES, TWO),
    "5 clips, 8 evaluators": (Design(5, 8, 8), USUAL, TWO),
    "30 clips, 30 evaluators": (Design(30, 30, 30), STRONG_TASTES, TWO),
    "200 clips, 3 of 30 evaluators each": (Design(200, 30, 3), STRONG_TASTES, TWO),
    "200 clips, 1 of 10 evaluators each": (Design(200, 10, 1), STRONG_TASTES, TWO),
    "200 clips, 3 of 30, a few do most": (Design(200, 30, 3, skew=1.3), STRONG_TASTES, TWO),
    "200 clips, 1 of 12, one does half": (Design(200, 12, 1, skew=2), STRONG_TASTES, TWO),
}
PLANS = [
    StudyPlan(371, 8, 8),
    StudyPlan(200, 8, 3),
    StudyPlan(200, 30, 3),
    StudyPlan(200, 4, 4),
    StudyPlan(50, 12, 6),
]


def error_rates(studies: int) -> None:
    print(
        "| Design | False difference, t-test | False difference, clustered"
        " | Means covered | Differences covered |\n|---|---|---|---|---|"
    )
    for name, (design, effects, qualities) in CASES.items():
        rates = astuple(measure(design, effects, qualities, studies))
        print(f"| {name} | {' | '.join(f'{rate:.1%}' for rate in rates)} |", flush=True)


def planned_power(studies: int) -> None:
    qualities = {"a": 0.2, "b": 0.0}
    pilot = simulate(Design(2000, 100, 20), USUAL, qualities, np.random.default_rng(0))
    spread = fit_means([*pilot.values()]).difference(0, 1).spread
    assert isinstance(spread, Spread)
    goal = PowerGoal(USUAL.true_mean(0.2) - USUAL.true_mean(0.0), spread=spread)
    print(
        f"\n| Clips | Evaluators | Per clip | Planned power for {goal.difference:.2f} points"
        " | Found |\n|---|---|---|---|---|"
    )
    for plan in PLANS:
        sizes = plan.clips, plan.evaluators, plan.evaluators_per_clip
        found = measure(Design(*sizes), USUAL, qualities, studies).found_by_headline
        size = " | ".join(map(str, sizes))
        print(f"| {size} | {power(plan, goal):.0%} | {found:.0%} |", flush=True)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--studies", type=int, default=2000, help="studies for each row")
    count = parser.parse_args().studies
    gc.freeze()  # statsmodels collects all garbage at each Holm correction.
    error_rates(count)
    planned_power(count // 2)
