import json

import krippendorff
import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy import stats
from statsmodels.stats.weightstats import ttest_ind

from benchmarks.simulators.scale_studies import Design, Effects, simulate
from earmark.files.rating_records import ScaleRating
from earmark.statistics.kinds import analyse_study


def analyse(ratings, scale=()):
    return analyse_study(ratings, scales={"": scale}).as_json()


def generated(qualities, design=None):
    study = simulate(design or Design(40, 6, 4), Effects(), qualities, np.random.default_rng(0))
    return [
        ScaleRating(str(clip), system, str(item), str(evaluator), score)
        for system, own in study.items()
        for clip, item, evaluator, score in zip(
            own.clip, own.item, own.evaluator, own.score.tolist(), strict=True
        )
    ]


def test_the_t_test_is_statsmodels_and_scipys():
    ratings = generated({"gru": 0.0, "human": 0.2})
    human, gru = ([r.score for r in ratings if r.system == name] for name in ("human", "gru"))
    (pair,) = analyse(ratings)["comparisons"]
    assert (pair["a"], pair["b"]) == ("human", "gru")
    assert pair["difference"] == pytest.approx(np.mean(human) - np.mean(gru))
    assert pair["p_t_test"] == pytest.approx(ttest_ind(human, gru)[1])
    assert pair["p_t_test"] == pytest.approx(stats.ttest_ind(human, gru).pvalue)


def test_the_headline_is_corrected_for_the_number_of_pairs():
    pairs = analyse(generated({"human": 1, "a": 0.5, "b": 0.4, "c": -1}))["comparisons"]
    clearest = min(pairs, key=lambda pair: pair["p_clustered_uncorrected"])
    assert len(pairs) == 6
    assert clearest["p_clustered"] == pytest.approx(6 * clearest["p_clustered_uncorrected"])


def test_when_every_score_is_one_kappa_is_undefined_and_agreement_full():
    ratings = [ScaleRating(c, s, "", e, 1) for c in "ab" for s in ("human", "gru") for e in "xyz"]
    result = analyse(ratings, scale=[1, 2, 3, 4])
    gru = result["systems"]["gru"]
    assert gru["raw_agreement"] == 1.0
    assert gru["fleiss_kappa"] is gru["krippendorff_alpha"] is gru["kappa_by_score"]["1"] is None
    assert "Every rating is the same" in gru["undefined"]["fleiss_kappa"]
    assert result["comparisons"][0]["p_clustered"] is result["comparisons"][0]["p_t_test"] is None


def test_unequal_counts_are_shown_and_missing_ratings_counted():
    scores = {"a": [1, 1, 1], "b": [2, 2, None], "c": [2, None, None]}
    ratings = [
        ScaleRating(clip, "gru", "", str(evaluator), score)
        for clip, row in scores.items()
        for evaluator, score in enumerate(row)
    ]
    result = analyse([*ratings, ScaleRating("a", "late", "", "0", None)])
    gru = result["systems"]["gru"]
    assert gru["fleiss_kappa"] == 1.0
    assert gru["items_by_rating_count"] == {"1": 1, "2": 1, "3": 1}
    assert (gru["missing"], result["missing"], result["unrated_systems"]) == (3, 4, ["late"])


def test_one_evaluator_gives_means_and_a_t_test_but_no_headline():
    (pair,) = analyse(generated({"human": 1, "gru": 0}, Design(30, 1, 1)))["comparisons"]
    assert pair["p_t_test"] < 0.05
    assert pair["p_clustered"] is None
    assert "two evaluators" in pair["undefined"]["p_clustered"]


def test_systems_that_each_had_one_evaluator_of_their_own_cannot_be_compared():
    ratings = [
        ScaleRating(str(c), s, "", s, 1 + c % 2 + (s == "a")) for c in range(40) for s in "ab"
    ]
    assert analyse(ratings)["comparisons"][0]["p_clustered"] is None


def test_a_slider_has_no_kappa_and_its_alpha_is_for_intervals():
    table = np.random.default_rng(0).integers(0, 60, (3, 20)) + np.arange(20) * 2.0
    table[1:, 0] = table[0, 5] = np.nan
    ratings = [
        ScaleRating(str(clip), "gru", "", str(evaluator), score)
        for (evaluator, clip), score in np.ndenumerate(table)
        if not np.isnan(score)
    ]
    gru = analyse(ratings)["systems"]["gru"]
    assert (gru["fleiss_kappa"], gru["kappa_by_score"]) == (None, {})
    assert "fine a scale" in gru["undefined"]["fleiss_kappa"]
    expected = krippendorff.alpha(table, level_of_measurement="interval")
    assert gru["krippendorff_alpha"] == pytest.approx(expected)


NAMES = st.sampled_from("abc")
RATINGS = st.builds(ScaleRating, NAMES, NAMES, NAMES, NAMES, st.sampled_from([None, 1, 2, 4]))


@settings(derandomize=True, max_examples=60, deadline=None)
@given(st.lists(RATINGS, max_size=25))
@pytest.mark.filterwarnings("error")
def test_every_statistic_is_a_number_or_null_with_a_reason(ratings):
    result = analyse(ratings)
    json.dumps(result, allow_nan=False)
    for part in [*result["systems"].values(), *result["comparisons"]]:
        nulls = {key for key, value in part.items() if value is None}
        assert nulls == part["undefined"].keys() - {"kappa_by_score"}
