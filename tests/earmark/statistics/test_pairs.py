import json
import math
from collections import Counter
from random import Random

import evalica
import numpy as np
import pytest
import statsmodels.api as sm
from statsmodels.stats.proportion import proportion_confint

from earmark.files.rating_records import Vote
from earmark.statistics.kinds import metric_agreement
from earmark.statistics.pairs import analyse_pairs
from tests.shared import shared


def generated(qualities, count=900, seed=0, side=0.0, length=0.0, words=None, taste=0.3):
    """Votes of 12 evaluators on 150 clips. `length` is the log odds for each further word."""
    random, votes = Random(seed), []
    tastes = {(e, s): random.gauss(0, taste) for e in range(12) for s in qualities}
    for number in range(count):
        (a, b), evaluator = random.sample(list(qualities), 2), random.randrange(12)
        sizes = [(words or {}).get(name, 8) + random.randint(-4, 4) for name in (a, b)]
        lead = qualities[a] - qualities[b] + tastes[evaluator, a] - tastes[evaluator, b] + side
        lead += length * (sizes[0] - sizes[1])
        choice = "a" if random.random() < 1 / (1 + math.exp(-lead)) else "b"
        captions = ["word " * size for size in sizes]
        votes.append(Vote(f"c{number % 150}", f"e{evaluator}", a, b, *captions, choice))
    return votes


def counted(a, b, /, **choices):
    """Votes between two systems, each on its own clip and by its own evaluator."""
    listed = enumerate(Counter(choices).elements())
    return [Vote(f"{a}{b}{n}", f"{a}{b}{n}", a, b, "", "", choice) for n, choice in listed]


def strengths(result):
    return {each.system: each.strength for each in result.ranking}


def by_evalica(votes):
    winners = {"a": evalica.Winner.X, "b": evalica.Winner.Y, "equal": evalica.Winner.Draw}
    sides = [[getattr(vote, side) for vote in votes] for side in ("system_a", "system_b")]
    choices = [winners[vote.choice] for vote in votes]
    scores = np.log(evalica.bradley_terry(*sides, choices, tolerance=1e-12, limit=10_000).scores)
    return (scores - scores.mean()).to_dict()


def test_on_brace_people_lead_and_the_broken_systems_get_a_finite_result_with_a_note():
    clips = json.loads(shared("judgments/brace_clotho.json").read_text())
    choices = {1: "a", -1: "b", 0: "equal"}
    votes = [
        Vote(clip["file_name"], f"{key}{place}", *systems, *pair[:2], choices[vote])
        for clip in clips
        for key, pair in clip.items()
        if key not in ("file_name", "references")
        for systems in [["human" if name.startswith("caption") else name for name in pair[2:4]]]
        for place, vote in enumerate(pair[4])
    ]
    result = analyse_pairs(votes)
    found = strengths(result)
    assert list(found) == ["human", "LTU", "GAMA", "LTU_broken", "GAMA_broken"]
    assert all(pair.significant for pair in result.comparisons if pair.a == "human")

    intact = {"human", "LTU", "GAMA"}
    among = [v for v in votes if v.system_a != v.system_b and {v.system_a, v.system_b} <= intact]
    assert {name: found[name] for name in intact} == pytest.approx(by_evalica(among), abs=1e-6)
    for broken in result.ranking[3:]:
        assert set(broken.never_beats) == intact and np.isfinite(broken.ci95).all()
        assert any(f"No vote favoured {broken.system}" in note for note in result.cautions())


def test_strengths_with_ties_are_evalicas():
    votes = counted("x", "y", a=9, b=3, equal=4) + counted("y", "z", a=5, b=4, equal=1)
    votes += counted("z", "x", a=2, b=7)
    assert strengths(analyse_pairs(votes)) == pytest.approx(by_evalica(votes), abs=1e-6)


def test_the_standard_error_is_statsmodels_two_way_one():
    votes = generated({"x": 0.8, "y": 0.0, "z": 0.3}, count=3000, taste=0.6)
    design = [[(v.system_a == s) - (v.system_b == s) for s in "xz"] for v in votes]
    groups = np.array([[int(v.clip[1:]), int(v.evaluator[1:])] for v in votes])
    model = sm.Logit([v.choice == "a" for v in votes], np.array(design))
    fit = model.fit(disp=False, cov_type="cluster", cov_kwds={"groups": groups})
    pair = next(p for p in analyse_pairs(votes).comparisons if (p.a, p.b) == ("x", "y"))
    assert pair.difference == pytest.approx(fit.params[0], abs=1e-6)
    assert pair.standard_error == pytest.approx(fit.bse[0], rel=0.02)


def test_independent_votes_get_wilsons_interval_and_equal_is_half_a_win():
    (pair,) = analyse_pairs(counted("x", "y", a=700, b=300)).comparisons
    assert pair.win_rate_ci95 == pytest.approx(proportion_confint(700, 1000, method="wilson"), 1e-3)
    (pair,) = analyse_pairs(counted("y", "x", a=1, b=5, equal=4)).comparisons
    assert (pair.a, pair.win_rate, pair.votes, pair.equal) == ("x", 0.7, 10, 4)


def test_more_wins_are_never_less_evidence():
    results = [analyse_pairs(counted("x", "y", a=wins, b=60 - wins)) for wins in (40, 50, 59, 60)]
    p = [result.comparisons[0].p_clustered for result in results]
    assert p == sorted(p, reverse=True)
    assert results[-1].ranking[1].never_beats == ["x"]


def test_two_systems_strengths_say_what_their_test_says():
    result = analyse_pairs(counted("x", "y", a=23, equal=1))
    halves = [end / 2 for end in result.comparisons[0].ci95]
    assert result.ranking[0].ci95 == pytest.approx(halves) and halves[0] > 0


def test_unanimous_votes_on_three_clips_prove_nothing():
    votes = [Vote(f"c{c}", f"e{e}", "x", "y", "", "", "a") for c in range(3) for e in range(20)]
    assert analyse_pairs(votes).comparisons[0].significant is False


def test_systems_are_compared_through_others_but_not_without_a_link():
    votes = counted("x", "y", a=40, b=10) + counted("y", "z", a=40, b=10)
    result = analyse_pairs(votes + counted("p", "q", a=3, b=2))
    pairs = {(pair.a, pair.b): pair for pair in result.comparisons}
    assert pairs["x", "z"].significant and pairs["x", "z"].win_rate is None
    assert pairs["x", "p"].p_clustered is None
    assert "No chain of votes" in pairs["x", "p"].undefined["p_clustered"]


def test_side_and_length_are_measured():
    result = analyse_pairs(generated({"x": 0.5, "y": 0.0}, count=3000, side=0.4))
    assert result.side.ci95[0] < 1 / (1 + math.exp(-0.4)) < result.side.ci95[1]
    assert result.side.is_clear and not result.length.is_clear
    assert "Side sways" in " ".join(result.cautions())


def test_a_side_that_never_changes_is_not_called_a_side_effect():
    result = analyse_pairs(counted("x", "y", a=40, b=10))
    assert result.side.undefined["win_rate"] == "The systems never changed sides."
    assert result.length.win_rate is None and result.length_adjusted is None


def test_a_lead_that_is_only_length_goes_and_a_real_one_stays():
    words = {"long": 13, "short": 8, "good": 8}
    qualities = {"long": 0, "short": 0, "good": 1}
    result = analyse_pairs(generated(qualities, 2000, length=0.5, words=words, taste=0))
    assert result.ranking[0].system == "long" and result.length.is_clear
    clear = {(pair.a, pair.b) for pair in result.length_adjusted.comparisons if pair.significant}
    assert clear == {("good", "long"), ("good", "short")}
    assert "With length held equal, the lead of long over" in " ".join(result.cautions())


def test_chinese_captions_have_lengths():
    votes = [
        Vote(f"c{n}", f"e{n % 9}", *systems, *captions, choice)
        for n in range(60)
        for systems in [("x", "y") if n % 2 else ("y", "x")]
        for captions, choice in [(("医生在说话", "说话"), "a"), (("说话", "医生在说话"), "b")]
    ]
    assert analyse_pairs(votes).length.win_rate > 0.95


def test_votes_go_to_the_unsettled_pair():
    result = analyse_pairs(generated({"x": 0.0, "y": 0.0, "z": -3.0}, taste=0))
    assert result.overall.draw_weights([("y", "x"), ("z", "x"), ("y", "z")]) == [1, 0.1, 0.1]


def test_a_metric_is_judged_by_the_majority_of_each_pair():
    def votes(clip, a, b, choices):
        return [Vote(clip, str(n), "x", "y", "", "", c, a, b) for n, c in enumerate(choices)]

    hit = votes("1", "p", "q", "ab") + votes("1", "q", "p", "b")
    miss, tied, even = (votes(c, c, "q", v) for c, v in [("r", "a"), ("s", "a"), ("t", "ab")])
    found = metric_agreement(hit + miss + tied + even, {"p": 2, "q": 1, "r": 0, "s": 1, "t": 5})
    assert (found["count"], found["accuracy"]) == (3, pytest.approx(1 / 3))


@pytest.mark.parametrize("seed", range(20))
def test_any_few_votes_give_finite_figures_that_do_not_depend_on_their_order(seed):
    random = Random(seed)
    votes = [
        Vote(
            *(str(random.randrange(3)) for _ in range(2)),
            *random.choices("vwxyz", k=2),
            *random.choices(["", "one", "two words"], k=2),
            random.choice(["a", "a", "b", "equal", None]),
        )
        for _ in range(random.randint(1, 15))
    ]
    result = analyse_pairs(votes)
    json.dumps([result.as_json(), result.verdict(), result.cautions()], allow_nan=False)
    assert strengths(analyse_pairs(votes[::-1])) == pytest.approx(strengths(result), abs=1e-4)
