"""Seeded studies. `benchmarks.study_kinds` runs more designs, and more studies of each."""

from dataclasses import replace

import numpy as np
import pytest

from benchmarks.simulators.generated_studies import (
    ErrorsPopulation,
    PairsPopulation,
    ScalePopulation,
    run_studies,
)
from benchmarks.simulators.scale_studies import Design, Effects

EQUAL = dict.fromkeys("ab", 0.0)
DESIGN = Design(clips=100, evaluators=12, evaluators_per_clip=3)
POPULATIONS = {
    "scale": ScalePopulation(EQUAL, Effects(taste=0.2), criteria=2),
    "pairs": PairsPopulation(EQUAL),
    "adaptive": PairsPopulation({"a": 1, "b": 1, "c": 0, "d": 0}, adaptive=True),
    "errors": ErrorsPopulation(dict.fromkeys("ab", 0.5)),
}


@pytest.mark.slow
@pytest.mark.parametrize("stopping", [False, True], ids=["fixed", "stopping"])
@pytest.mark.parametrize("population", POPULATIONS.values(), ids=POPULATIONS)
def test_false_differences_are_rare_and_intervals_cover(population, stopping):
    outcome = run_studies(population, DESIGN, studies=200, stopping=stopping)
    assert outcome.false_difference <= 0.065
    assert min(outcome.coverage.values()) >= 0.92


def test_the_papers_study_stops_at_its_first_look():
    population = ScalePopulation({"human": 0.5486, "gru": -0.5486})
    true_mean = population.effects.true_mean
    assert true_mean(0.5486) - true_mean(-0.5486) == pytest.approx(0.99, abs=1e-3)
    outcome = run_studies(population, Design(), studies=25, stopping=True)
    assert outcome.decided == 1 and outcome.median_sheets <= 0.15


@pytest.mark.slow
@pytest.mark.parametrize(
    "effect",
    [lambda a, b: 0.3 * (a - b), lambda a, b: 50 * np.sign(a - b)],
    ids=["by each word", "always the longer"],
)
def test_evaluators_who_follow_length_alone_make_no_difference_at_equal_length(effect):
    plain = PairsPopulation(EQUAL, caption=0, taste=0, mean_words=(8, 12), length_effect=effect)
    assert run_studies(plain, DESIGN, studies=20).false_difference > 0.9
    adjusted = run_studies(replace(plain, hold_length=True), DESIGN, studies=200)
    assert adjusted.false_difference <= 0.065


@pytest.mark.slow
def test_adaptive_pairs_find_the_best_of_many_systems_more_often():
    even = PairsPopulation(dict(zip("abcdefgh", [0.6, 0, -1, -2, -3, -4, -5, -6], strict=True)))
    found = [
        run_studies(replace(even, adaptive=adaptive), Design(400, 30, 4), studies=30).decided
        for adaptive in (False, True)
    ]
    assert found[1] > found[0] + 0.15
