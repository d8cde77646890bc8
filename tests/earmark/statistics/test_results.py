import json
import subprocess
import sys
from dataclasses import replace
from random import Random

import pytest
from statsmodels.stats.multitest import multipletests

from earmark.errors import InputError
from earmark.files.rating_records import ScaleRating
from earmark.statistics import significance
from earmark.statistics.kinds import analyse_study, from_json, goal_for, metric_agreement
from earmark.statistics.results.figures import Wording
from earmark.statistics.significance import smallest_plan
from earmark.tables import as_csv, as_latex
from tests.earmark.statistics import test_errors, test_pairs, test_scale


def scores(leads, clips=40, evaluators=8):
    """Scores of two systems. `leads` says, by criterion, how far the references are ahead."""
    random = Random(0)
    return [
        ScaleRating(
            f"c{c}", system, f"{c}{system}", f"e{e}", min(4, max(1, round(value))), criterion
        )
        for c in range(clips)
        for e in range(evaluators)
        for criterion, lead in leads.items()
        for system in ("human", "gru")
        for value in [random.gauss(2 + lead * (system == "human"), 0.7)]
    ]


KINDS = {
    "scale": scores({"": 1}),
    "criteria": scores({"fluency": 0, "correctness": 1}),
    "pairs": test_pairs.generated({"human": 1, "gru": 0}, count=200),
    "errors": test_errors.generated({"human": 0.02, "gru": 0.3}),
}
each_kind = pytest.mark.parametrize("records", KINDS.values(), ids=KINDS)


def shown(result):
    tables = result.tables() + result.details()
    assert len({table.name for table in tables}) == len(tables)
    assert all(len(row) == len(table.header) for table in tables for row in table.rows)
    texts = [*map(as_csv, tables), *map(as_latex, tables)]
    return result.verdict(), result.cautions(), result.methods(), texts


@each_kind
def test_a_stored_result_says_the_same_whatever_the_order_of_its_keys(records):
    result = analyse_study(records, marked=["e1"], generated=True, stopping="final")
    stored = from_json(json.loads(json.dumps(result.as_json(), allow_nan=False, sort_keys=True)))
    assert stored == result and shown(stored) == shown(result)
    assert stored.trusted.evaluators == result.evaluators - 1


@each_kind
@pytest.mark.parametrize("count", [1, 2, 5])
def test_the_first_few_answers_have_a_result_even_if_all_are_marked(records, count):
    few = records[:count]
    result = analyse_study(few, marked={each.evaluator for each in few})
    json.dumps(result.as_json(), allow_nan=False)
    assert "Every listener is marked" in shown(result)[1][0] and not result.is_decided
    assert shown(result.trusted)[0] == "There is nothing to compare yet."


@pytest.mark.parametrize(
    ("qualities", "words"),
    [
        ({"human": 1, "gru": -1}, "scored the human references clearly above gru"),
        ({"human": -1, "gru": 1}, "scored gru clearly above the human references"),
        ({"human": 0, "gru": 0}, "cannot tell"),
        ({"a": -1.5, "b": 1.5, "c": 0}, "scored b clearly above c and a"),
        ({"gru": 0}, "gave gru a mean score of 2."),
    ],
)
def test_the_verdict(qualities, words):
    assert words in analyse_study(test_scale.generated(qualities)).verdict()


@each_kind
@pytest.mark.parametrize("count", [1, 5, 40, None])
def test_a_verdict_is_one_sentence_without_p_values(records, count):
    result = analyse_study(records[:count])
    verdict = result.as_json()["verdict"]
    assert verdict == result.verdict() and verdict[0].isupper() and verdict.endswith(".")
    assert not any(mark in verdict for mark in (". ", "\n", "p =", "p <"))


def test_criteria_with_the_same_result_share_a_clause():
    verdict = analyse_study(scores({"x": 1, "y": 1, "z": 1})).verdict()
    assert verdict == "On x, y and z, listeners scored the human references clearly above gru."


def test_a_result_stored_by_the_first_release_opens():
    old = analyse_study(KINDS["scale"]).as_json()
    for key in ("kind", "stopping", "criterion"):
        del old[key]
    assert from_json(old) == analyse_study(KINDS["scale"])


def test_criteria_keep_their_order_and_are_corrected_together():
    result = analyse_study(scores({"b": 0.1, "a": 0.2, "c": 1}), scales={"c": range(6)})
    assert [(each.criterion, len(each.scale)) for each in result.criteria][:2] == [
        ("c", 6),
        ("b", 4),
    ]
    pairs = [each.comparisons[0] for each in result.criteria]
    expected = multipletests([pair.p_clustered_uncorrected for pair in pairs], method="holm")[1]
    assert [pair.p_clustered for pair in pairs] == pytest.approx(expected)
    assert result.as_json()["systems"] == result.as_json()["criteria"][0]["systems"]


def test_too_many_criteria_are_refused():
    with pytest.raises(InputError, match="21 criteria"):
        analyse_study(scores(dict.fromkeys(map(str, range(21)), 0), clips=1))


def test_names_and_sentences_go_through_the_wording():
    wording = Wording(lambda text: text.replace("listeners", "Hörer"), str.upper, {"fluency": "F"})
    result = analyse_study(KINDS["criteria"])
    assert result.verdict(wording).startswith("On F, this study cannot tell")
    assert "on correctness, Hörer scored the human references clearly above GRU" in result.verdict(
        wording
    )
    assert result.tables(wording)[0].header == ["System", "F", "correctness"]


def test_there_is_a_metrics_table_for_each_criterion():
    records = KINDS["criteria"]
    found = metric_agreement(records, {each.item: len(each.system) for each in records})
    fluency, correctness = replace(
        analyse_study(records), metrics={"bleu_4": found}
    ).metric_tables()
    assert abs(fluency.rows[0][2].value) < 0.3 < 0.7 < correctness.rows[0][2].value
    assert fluency.name != correctness.name and correctness.title.startswith("correctness")


def test_the_levels_of_all_looks_add_up_to_five_percent():
    looks = significance.looks(2968)
    assert (looks[0], len(looks)) == (297, 9)
    assert len(looks) * significance.LEVELS["interim"] + significance.LEVELS[
        "final"
    ] == pytest.approx(0.05)
    assert significance.looks(100)[0] == 30 and significance.looks(20) == []


@each_kind
def test_a_look_needs_more_evidence_and_has_wider_intervals(records):
    fixed, final, interim = (
        analyse_study(records, stopping=stage).standings[-1].comparisons[0]
        for stage in ("fixed", "final", "interim")
    )
    assert interim.p_clustered == pytest.approx(min(1, 50 * fixed.p_clustered))
    assert interim.ci95[0] < final.ci95[0] < fixed.ci95[0]


def test_a_study_is_decided_only_when_every_criterion_is():
    clear, near, far = (
        analyse_study(scores({"a": 1, "b": lead}), stopping="interim") for lead in (1, 0.25, 0)
    )
    assert clear.is_decided and far.evidence < near.evidence < 1


def test_more_criteria_more_systems_and_stopping_each_need_more_clips():
    def clips(kind, difference, systems=2, **options):
        return smallest_plan(goal_for(kind, difference, 0.8, systems, **options), 20, 3).clips

    assert (
        clips("scale", 0.2) < clips("scale", 0.2, stopping=True) < clips("scale", 0.2, criteria=3)
    )
    assert clips("pairs", 0.1, systems=4) > 3 * clips("pairs", 0.1)


@pytest.mark.slow
def test_showing_results_and_choosing_pairs_import_no_scipy():
    code = "import sys, earmark.statistics.kinds; print(*sys.modules)"
    loaded = subprocess.run(
        [sys.executable, "-c", code], capture_output=True, text=True, check=True
    )
    assert "scipy" not in loaded.stdout.split()
