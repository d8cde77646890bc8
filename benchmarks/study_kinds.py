"""Error rates of each kind of study, with stopping and adaptive pairs, in generated studies."""

import argparse
import gc
from dataclasses import replace

import numpy as np

from benchmarks.simulators.generated_studies import (
    ErrorsPopulation,
    PairsPopulation,
    ScalePopulation,
    run_studies,
)
from benchmarks.simulators.scale_studies import Design, Effects
from earmark.statistics.kinds import goal_for
from earmark.statistics.significance import StudyPlan, power
from earmark.tables import markdown_table

PAPER, CROWD, LARGE = Design(), Design(200, 30, 3), Design(400, 30, 4)
UNEVEN = replace(CROWD, skew=1.3)
TWO, THREE = dict.fromkeys("ab", 0.0), dict.fromkeys("abc", 0.0)
SIX = dict(zip("abcdef", [1.5, 1.5, 0.7, 0.0, 0.0, -1.5], strict=True))  # Two pairs are equal.
TASTES = Effects(taste=0.35)
COMMON, RARE = dict.fromkeys("ab", 0.8), dict.fromkeys("ab", 0.05)
CASES = {
    "scale": {
        "371 clips, 8 evaluators": (ScalePopulation(TWO, TASTES), PAPER),
        "200 clips, 3 of 30 evaluators": (ScalePopulation(TWO, TASTES), CROWD),
        "The same, three criteria": (ScalePopulation(TWO, TASTES, criteria=3), CROWD),
    },
    "pairs": {
        "371 clips, 8 evaluators": (PairsPopulation(TWO, taste=0.4), PAPER),
        "200 clips, 3 of 30 evaluators": (PairsPopulation(TWO, taste=0.4), CROWD),
        "The same, a few do most": (PairsPopulation(TWO, taste=0.4), UNEVEN),
    },
    "adaptive": {
        "Six systems, pairs at random": (PairsPopulation(SIX), LARGE),
        "Six systems, adaptive pairs": (PairsPopulation(SIX, adaptive=True), LARGE),
        "Four equal systems, adaptive pairs": (
            PairsPopulation(dict.fromkeys("abcd", 0.0), adaptive=True),
            LARGE,
        ),
    },
    "errors": {
        "371 clips, 8 evaluators": (ErrorsPopulation(COMMON), PAPER),
        "200 clips, 3 of 30 evaluators": (ErrorsPopulation(COMMON), CROWD),
        "The same, one error in 20 captions": (ErrorsPopulation(RARE), CROWD),
    },
}
LENGTH_EFFECTS = {
    "The difference in words": lambda a, b: 0.3 * (a - b),
    "The ratio of words": lambda a, b: 3 * np.log(a / b),
    "The longer caption, mostly": lambda a, b: 1.5 * np.sign(a - b),
    "The longer caption, always": lambda a, b: 50 * np.sign(a - b),
}


def error_rates(part: str, studies: int) -> None:
    rows = []
    for name, (population, design) in CASES[part].items():
        row = [name]
        # A study with stopping is analysed ten times, so half as many are run.
        for count, rule in [(studies, False), (studies // 2, True)]:
            outcome = run_studies(population, design, count, rule)
            row += [f"{outcome.false_difference:.1%}", f"{min(outcome.coverage.values()):.1%}"]
        rows.append(row)
    header = ["False difference", "Lowest coverage"]
    print(markdown_table([part, *header, *(f"{each}, stopping" for each in header)], rows))


def stopping(studies: int) -> None:
    rows = []
    # Latent qualities of plus and minus this much give differences of 0.99, 0.5 and 0.2 points.
    for half, effects in [
        (0.5486, Effects()),
        (0.5653, TASTES),
        (0.2715, Effects()),
        (0.108, Effects()),
    ]:
        population = ScalePopulation({"human": half, "a": -half}, effects)
        fixed, stopped = (run_studies(population, PAPER, studies, rule) for rule in (False, True))
        shares = fixed.decided, stopped.decided, stopped.median_sheets, stopped.mean_sheets
        difference = effects.true_mean(half) - effects.true_mean(-half)
        figures = (f"{share:.1%}" for share in (*shares, min(stopped.coverage.values())))
        rows.append([f"{difference:.2f}", effects.taste, *figures])
    header = ["Difference", "Taste", "Power, fixed", "Power, stopping", "Median sheets"]
    print(markdown_table([*header, "Mean sheets", "Lowest coverage"], rows))


def length(studies: int) -> None:
    rows = []
    for name, effect in LENGTH_EFFECTS.items():
        plain = PairsPopulation(THREE, 0, 0, mean_words=(7, 10, 15), length_effect=effect)
        both = (plain, replace(plain, hold_length=True))
        rows.append(
            [name, *(f"{run_studies(p, CROWD, studies).false_difference:.1%}" for p in both)]
        )
    print(markdown_table(["Evaluators follow", "Plain ranking", "At equal length"], rows))


def adaptive_power(studies: int) -> None:
    """Eight systems, of which only the best two are close."""
    qualities = dict(zip("abcdefgh", [0.6, 0, -1, -2, -3, -4, -5, -6], strict=True))
    for adaptive in (False, True):
        outcome = run_studies(PairsPopulation(qualities, adaptive=adaptive), LARGE, studies)
        print(f"Best system found, adaptive={adaptive}: {outcome.decided:.1%}")


def planner(studies: int) -> None:
    """The power that the planner predicts from one large pilot study, and the simulated power."""
    rows = []
    for name, population in {
        "Pairs, two systems": PairsPopulation({"a": 0.4, "b": 0}),
        "Pairs, four systems": PairsPopulation({"a": 0.9, "b": 0, "c": 0, "d": 0}),
        "Errors": ErrorsPopulation({"a": 0.8, "b": 1.1}),
    }.items():
        pilot = population.start(Design(4000, 200, 20), np.random.default_rng(0))(80_000, "fixed")
        truths = {what: truth for what, _, truth in reversed(list(population.checks(pilot)))}
        difference = abs(
            truths["win rates"] - 0.5 if "win rates" in truths else truths["differences"]
        )
        goal = goal_for(pilot.kind, difference, 0.8, len(pilot.standings[0].order), 1, pilot.spread)
        random, found = np.random.default_rng(1), []
        for _ in range(studies):
            result = population.start(CROWD, random)(600, "fixed")
            tests = result.standings[0].comparisons
            found += [p.significant for p in tests if {p.a, p.b} == {"a", "b"}]
        predicted = power(StudyPlan(200, 30, 3), goal)
        rows.append([name, f"{difference:.2f}", f"{predicted:.0%}", f"{np.mean(found):.0%}"])
    print(markdown_table(["Study", "Difference", "Predicted power", "Simulated power"], rows))


OTHERS = {"stopping": stopping, "length": length, "power": adaptive_power, "planner": planner}

if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--only", choices=[*CASES, *OTHERS], help="one of the tables")
    parser.add_argument("--studies", type=int, default=1000, help="studies for each figure")
    options = parser.parse_args()
    gc.freeze()  # statsmodels collects all garbage at each Holm correction.
    for part in [options.only] if options.only else [*CASES, *OTHERS]:
        OTHERS[part](options.studies) if part in OTHERS else error_rates(part, options.studies)
        print(flush=True)
