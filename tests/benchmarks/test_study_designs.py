import pytest

from benchmarks.study_designs import Design, measure


@pytest.mark.slow
@pytest.mark.parametrize(
    "design",
    [
        *(Design(kind, recordings=5) for kind in ("scale", "pairs", "errors")),
        Design(easy_clips=True),
        Design(one_caption=True, pool_gets_a=0.8),
        Design("pairs", a_first=0.75, habit=0.28),
        Design("pairs", careless=8),
    ],
    ids=["scale", "pairs", "errors", "easy clips", "lenient pool", "side habit", "careless"],
)
def test_false_differences_are_rare_and_intervals_cover(design):
    rates = measure(design, studies=200)
    assert rates.found <= 0.07
    assert rates.figures_covered is None or rates.figures_covered >= 0.9
