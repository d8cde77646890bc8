from dataclasses import replace

import pytest
from scipy import stats

from benchmarks.audit_coverage import Design, measure
from earmark.files.rating_records import ScaleRating
from earmark.statistics.kinds import analyse_study, from_json
from earmark.statistics.results.audit import Population

SCORES = {"clap": {str(clip): clip / 300 for clip in range(300)}}
FILE = Population("qwen", 10**6, 300, 0, {"clap": [(0, 10**6), (0.5, 500_000), (0.99, 9)]}, SCORES)


def audit(failures, evaluators=6, population=FILE, **options):
    """The clips with the lowest scores fail."""
    ratings = [
        ScaleRating(str(n), "qwen", "", f"e{n % evaluators}", n >= failures) for n in range(300)
    ]
    return analyse_study(ratings, scales={"": range(2)}, population=population, **options)


@pytest.mark.parametrize("failures", [0, 3, 150, 300])
def test_one_listeners_yes_or_no_has_clopper_pearsons_interval(failures):
    exact = stats.binomtest(300 - failures, 300).proportion_ci()
    result = audit(failures, evaluators=1)
    assert result.audit.qualities[0].ci95 == pytest.approx(list(exact), abs=0.001)
    assert result.systems["qwen"].ci95 is None
    assert result.verdict().startswith("This listener would pass")


def test_the_verdict_is_one_sentence_about_the_whole_file():
    result = audit(30)
    low, high = result.systems["qwen"].ci95
    assert from_json(result.as_json()).verdict() == (
        "Listeners would pass 90.0% of the 1,000,000 captions in qwen "
        f"(95% interval {low:.1%} to {high:.1%})."
    )
    assert not result.cautions()


def test_a_threshold_needs_ten_rated_clips_and_its_band_has_width_at_100_per_cent():
    everything, half = audit(30).audit.curves["clap"]
    assert (everything.clips, everything.mean, half.clips, half.mean) == (300, 0.9, 150, 1)
    assert 0.9 < half.band[0] < 0.98
    assert half.band[1] == 1


def test_choosing_among_columns_widens_the_band():
    two = FILE._replace(
        thresholds=dict.fromkeys("ab", FILE.thresholds["clap"]),
        scores=dict.fromkeys("ab", SCORES["clap"]),
    )
    alone = audit(30).audit.curves["clap"][0]
    assert audit(30, population=two).audit.curves["a"][0].band[0] < alone.band[0]


def test_rows_without_audio_bound_what_can_be_said():
    result = audit(30, population=FILE._replace(drawn=600, without_audio=300))
    low, high = result.audit.qualities[0].ci95
    assert "captions in qwen that have audio" in result.verdict()
    assert f"from about {low / 2:.1%} to {(1 + high) / 2:.1%}" in result.cautions()[0]


def test_the_figure_without_a_marked_evaluator_is_given():
    assert "without them: Listeners would pass 99.6%" in audit(2, marked=["e0"]).cautions()[0]


@pytest.mark.slow
def test_the_band_covers_where_the_usual_interval_does_not():
    found = measure(replace(Design(), leniency=0.5), audits=150)
    assert min(found.interval, found.band, found.band_at_best_bound) >= 0.92 > found.single


@pytest.mark.parametrize(("failures", "is_symmetric"), [(150, True), (3, False)])
def test_another_study_of_one_system_keeps_the_t_interval_away_from_the_ends(
    failures, is_symmetric
):
    system = audit(failures + 1, population=None).systems["qwen"]
    assert (sum(system.ci95) / 2 == pytest.approx(system.mean)) == is_symmetric
