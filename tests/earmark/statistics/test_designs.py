"""Everyday designs: cut recordings, uneven ratings, side habits, small labs and careless work."""

from dataclasses import replace
from fnmatch import fnmatchcase
from itertools import permutations, product
from random import Random

import numpy as np
import pytest
import statsmodels.api as sm

from earmark.files.rating_records import Marking, ScaleRating, Vote
from earmark.statistics.kinds import analyse_study, from_json


def scored(cells, score, source=lambda clip: ""):
    """Generated ratings of (clip, evaluator, system) cells, with noise around `score`."""
    noise = Random(0).gauss
    return [
        ScaleRating(str(c), s, "", f"e{e}", round(score(c, e, s) + noise(0, 0.6)), source=source(c))
        for c, e, s in cells
    ]


def voted(a, b, wins, count=100, evaluators=10):
    """Generated votes of which a wins `wins` in 100, with the sides in turn."""
    choices = Random(0).sample([n < wins * count / 100 for n in range(count)], count)
    return [
        Vote(
            f"{a}{b}{n}", f"e{n // 2 % evaluators}", *(a, b)[:: -1 if n % 2 else 1], "", "", choice
        )
        for n, won in enumerate(choices)
        for choice in ["ab"[won == n % 2]]
    ]


def columns_of(ratings, *fields):
    return [np.unique([getattr(r, f) for r in ratings], return_inverse=True)[1] for f in fields]


@pytest.mark.parametrize("cluster", ["clip", "source"])
def test_an_even_study_has_statsmodels_test_by_clip_or_recording_and_by_evaluator(cluster):
    ratings = scored(
        product(range(40), range(8), "AB"),
        lambda c, e, s: 5 + (s == "A") * (c % 8 + e) / 4,
        lambda clip: f"rec{clip % 8}" if cluster == "source" else "AudioSet",
    )
    is_b, *groups = columns_of(ratings, "system", cluster, "evaluator")
    fit = sm.OLS([r.score for r in ratings], sm.add_constant(1 - is_b)).fit(
        cov_type="cluster", cov_kwds={"groups": np.column_stack(groups)}, use_t=True
    )
    result = analyse_study(ratings)
    assert result.recordings == {"clip": 40, "source": 8}[cluster]
    assert result.comparisons[0].ci95 == pytest.approx(fit.conf_int()[1], abs=2e-3)
    assert result.comparisons[0].overlap.means is None


def test_an_even_study_of_independent_clips_has_the_figures_of_release_1_1():
    draw, qualities = Random(1), {"human": 0.8, "a": 0.2, "b": 0}
    sheets = list(product(range(60), range(6)))
    scores = [
        ScaleRating(f"c{c}", s, f"{c}{s}{k}", f"e{e}", min(4, max(1, round(draw.gauss(mean, 0.8)))))
        for c, e in sheets
        for s, quality in qualities.items()
        for mean in [2 + quality + c % 3 / 3]
        for k in range(3 if s == "human" else 1)
    ]
    errors = [
        Marking(f"c{c}", s, "", f"e{e}", 9, draw.randint(0, 2 + (s == "b")), draw.randint(0, 2))
        for c, e in sheets
        for s in qualities
    ]
    votes = [
        Vote(f"c{c}", f"e{e}", a, b, *captions, "a" if draw.gauss(lead, 1) > 0 else "b")
        for c, e in sheets
        for a, b in [list(permutations(qualities, 2))[(c + e) % 6]]
        for lead in [qualities[a] - qualities[b]]
        for captions in [["w " * draw.randint(3, 9) for _ in "ab"]]
    ]
    for records, index, figures in [
        (scores, 0, [0.3692100, 0.7548641, 0.0013387]),
        (errors, 1, [-0.7327183, -0.3561706, 0.0041663]),
        (votes, 0, [0.4628245, 1.4850270, 0.0079390]),
    ]:
        pair = analyse_study(records).all_comparisons[index]
        assert [*pair.ci95, pair.p_clustered] == pytest.approx(figures, abs=1e-7)


def test_a_system_rated_only_on_easy_clips_is_compared_on_those():
    cells = [c for c in product(range(60), range(8), "AB") if c[2] == "B" or c[0] < 20]
    ratings = scored(cells, lambda c, e, s: 2 + 2 * (c < 20) + 0.5 * (s == "B"))
    result = analyse_study(ratings)
    assert result.systems["A"].mean > result.systems["B"].mean
    easy = analyse_study([r for r in ratings if int(r.clip) < 20])
    assert result.verdict() == easy.verdict() == "Listeners scored B clearly above A."
    assert "(clips: 20, listeners: 8)" in result.explanation()[0]

    errors = [Marking(r.clip, r.system, "", r.evaluator, 9, 8 - r.score, None) for r in ratings]
    assert "clearly fewer in B than in A" in analyse_study(errors).verdict()

    # A table may be pasted alone, and its plain means say the reverse of the verdict.
    for each, is_uneven in [(result, True), (analyse_study(errors), True), (easy, False)]:
        means, differences, *_ = each.tables() + each.details()
        assert ("not by these means" in means.note) == is_uneven
        assert ("not that of their plain means" in differences.note) == is_uneven


@pytest.mark.parametrize(("ease", "within"), [(2, ["clip", "evaluator"]), (0, ["evaluator"])])
def test_a_few_shared_clips_decide_only_if_they_contradict_the_rest(ease, within):
    clips = {"A": range(50), "B": range(44, 100)}
    cells = [(c, e, s) for s in "AB" for c, e in product(clips[s], range(8))]
    ratings = scored(cells, lambda c, e, s: 2 + ease * (c < 50) + (s == "B"))
    result = analyse_study(ratings)
    assert (result.systems["A"].mean > result.systems["B"].mean) == bool(ease)
    assert result.comparisons[0].overlap.within == within
    assert result.verdict().startswith("Listeners scored B clearly above A")


def test_an_uneven_difference_is_that_of_a_regression_with_fixed_effects():
    draw = Random(1).random
    cells = [
        (c, e, "A" if draw() < (0.8 if e < 4 else 0.2) else "B")
        for c, e in product(range(40), range(8))
    ]
    ratings = scored(cells, lambda c, e, s: 3 + (e < 4) + c % 2)
    is_b, clip, evaluator = columns_of(ratings, "system", "clip", "evaluator")
    design = np.column_stack([1 - is_b, np.eye(40)[clip], np.eye(8)[evaluator][:, 1:]])
    (pair,) = analyse_study(ratings).comparisons
    assert pair.difference == pytest.approx(
        sm.OLS([r.score for r in ratings], design).fit().params[0]
    )
    assert not pair.significant


def test_systems_that_share_nothing_keep_the_plain_test_and_the_verdict_says_so():
    cells = [(c, e + 6 * (c % 2), "AB"[c % 2]) for c, e in product(range(40), range(6))]
    result = analyse_study(scored(cells, lambda c, e, s: 3 + (s == "A")))
    (pair,) = result.comparisons
    assert (
        pair.significant and pair.difference == result.systems["A"].mean - result.systems["B"].mean
    )
    assert "though it may have had easier clips or more lenient listeners" in result.verdict()
    assert "share too few clips (0) and listeners (0)" in result.explanation()[0]


def test_preferred_is_said_only_where_the_pairs_own_votes_agree():
    votes = voted("A", "B", 35, 20) + voted("A", "C", 90, 400) + voted("B", "C", 55, 400)
    verdict = analyse_study(votes).verdict()
    assert "ranked A clearly higher than B and C overall" in verdict and "preferred" not in verdict
    assert "clearly preferred A to B" in analyse_study(voted("A", "B", 90)).verdict()


def test_a_side_habit_is_not_a_preference():
    def votes(first, second, count):
        return [
            Vote(f"{first}{n}", f"e{n % 13}", first, second, "", "", "ab"[n % 10 >= 7])
            for n in range(count)
        ]

    result = analyse_study(votes("A", "B", 600) + votes("B", "A", 200))
    assert result.comparisons[0].difference == pytest.approx(0, abs=0.01)
    assert "term for being shown first" in result.methods()
    result = analyse_study(votes("A", "B", 600))
    assert result.comparisons[0].significant and "never changed sides" in result.verdict()


@pytest.mark.parametrize(("evaluators", "wins", "more"), [(1, 90, 2), (2, 100, 1)])
def test_a_small_lab_gets_a_result_for_its_own_listeners(evaluators, wins, more):
    result = analyse_study(voted("A", "B", wins, evaluators=evaluators))
    (pair,) = result.comparisons
    assert not pair.significant and pair.these_listeners.ci95[0] > 0
    assert f"A came out ahead of B (an estimated win rate of {wins}%" in result.verdict()
    needed = {1: "one more listener", 2: "2 more listeners"}[more]
    assert result.verdict().endswith(f"which would take about {needed}.")
    enough = analyse_study(voted("A", "B", wins, evaluators=evaluators + more))
    assert enough.comparisons[0].significant


def test_one_recording_and_ratings_without_evaluators_get_their_own_result_too():
    cells = product(range(30), range(6), "AB")
    ratings = scored(cells, lambda c, e, s: 3 + (s == "A"), lambda clip: "ward.mp4")
    assert "these listeners and this recording, A came out" in analyse_study(ratings).verdict()
    unnamed = analyse_study([replace(r, evaluator="", source="") for r in ratings])
    assert unnamed.evaluators == 0 and unnamed.comparisons[0].significant is None
    assert unnamed.comparisons[0].these_listeners.p < 0.001 and unnamed.systems["A"].fleiss_kappa
    assert "do not say who gave them" in unnamed.cautions()[0]
    alone = analyse_study([r for r in ratings if r.system == "A"])
    assert "this recording, its 95% interval is" in alone.verdict()


def test_ratings_without_evaluators_claim_nothing_about_their_number_or_overlap():
    cells = [(c, e, "AB"[c % 2]) for c, e in product(range(40), range(3))]
    ratings = [replace(r, evaluator="") for r in scored(cells, lambda c, e, s: 3 + (s == "A"))]
    result = analyse_study(ratings)
    assert "though it may have had easier clips or more lenient listeners" in result.verdict()
    assert "share too few clips (0) and listeners (0)" in result.explanation()[0]
    assert result.verdict().endswith("but that is not a claim about others.")
    assert "two evaluators" in result.comparisons[0].undefined["significant"]


def test_a_listener_whose_scores_never_vary_still_gets_a_result():
    ratings = [
        ScaleRating(str(c), s, "", "ann", 2 + 2 * (s == "A")) for c in range(20) for s in "AB"
    ]
    assert "For this listener, A came out ahead of B" in analyse_study(ratings).verdict()


def test_a_claim_must_hold_without_marked_evaluators_also_in_a_stored_result():
    votes = voted("A", "B", 95, 400, evaluators=9)
    assert analyse_study(votes, stopping="interim", marked={"e0"}).is_decided
    result = analyse_study(votes, stopping="interim", marked={f"e{n}" for n in range(8)})
    stored = result.as_json()
    stored["comparisons"][0] |= {"significant": True, "rests_on_marked": False}
    for each in (result, from_json(stored)):
        assert not each.is_decided and "clearly" not in each.verdict()
        assert "conclusions change" in each.cautions()[0]


def test_a_difference_at_equal_length_must_hold_without_marked_evaluators_too():
    votes = voted("A", "B", 95, 400, evaluators=9)
    votes = [replace(vote, caption_a="word " * (n % 3)) for n, vote in enumerate(votes)]
    assert analyse_study(votes).length_adjusted.comparisons[0].significant
    result = analyse_study(votes, marked={f"e{n}" for n in range(8)})
    assert result.length_adjusted.comparisons[0].rests_on_marked
    assert "had to hold without the marked listeners" in result.methods()


def test_a_small_labs_result_that_rests_on_a_marked_listener_is_said_to():
    ratings = scored(product(range(60), range(2), "AB"), lambda c, e, s: 3 + 2 * e * (s == "A"))
    result = analyse_study(ratings, marked={"e1"})
    assert "A came out ahead" in result.verdict() and "conclusions change" in result.cautions()[0]


def test_with_rivals_the_verdict_is_about_them_and_the_references_come_below():
    ratings = scored(product(range(20), range(2), ["human", "A", "B"]), lambda c, e, s: 3)
    result = analyse_study(ratings)
    assert "human" not in result.verdict()
    assert ["human" in line for line in result.explanation()] == [False, True]


@pytest.mark.parametrize(
    ("means", "verdict"),
    [
        ({"a": 5, "b": 3, "c": 1}, "Listeners scored a clearly above b and c."),
        (
            {"a": 5, "b": 5, "c": 1},
            "This study cannot tell ? from ?; listeners scored ? and ? clearly above c.",
        ),
        (
            {"a": 5, "b": 5, "c": 3, "d": 1},
            "This study cannot tell ? from ?; listeners scored ? and ? clearly above c and d.",
        ),
    ],
)
def test_the_verdict_names_every_rival_and_the_closest_first(means, verdict):
    ratings = scored(product(range(30), range(8), means), lambda c, e, s: means[s])
    assert fnmatchcase(analyse_study(ratings).verdict(), verdict)
