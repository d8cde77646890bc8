"""The benchmarks read the judged pairs as their makers count them."""

from collections import Counter

import pytest

from benchmarks import caption_pairs
from benchmarks.semantic_agreement import is_ordered, print_agreement
from benchmarks.support import added_clauses, rows
from earmark.metrics.measure import Options
from earmark.text.embeddings import DEFAULT_MODEL
from tests.earmark.metrics.test_support import model  # noqa: F401
from tests.shared import shared


def test_every_judged_pair_is_read():
    shared("judgments")
    brace = Counter(group for pair in caption_pairs.brace_pairs() for group in pair.groups)
    assert (brace["All"], brace["Intact and broken"]) == (1351, 600)
    assert len(list(caption_pairs.clotho_eval_pairs())) == 1555
    assert len(list(caption_pairs.hallucination_pairs())) == 1155


def test_a_metric_that_cannot_be_computed_gets_its_reason(capsys):
    shared("hospital")
    pairs = list(caption_pairs.damaged_pairs(3))
    print_agreement("hospital", pairs, [], Options(metrics=["rouge_l", "meteor"]))
    printed = capsys.readouterr().out
    assert "| ROUGE-L |" in printed
    assert "METEOR was not computed" in printed


def test_lower_is_better_for_omissions_and_a_tie_is_a_miss():
    assert is_ordered("omissions", 0.1, 0.2)
    assert not is_ordered("support", 0.1, 0.2)
    assert not is_ordered("support", 0.2, 0.2)


def test_the_source_of_a_true_clause_is_not_a_reference():
    clips = [[f"{noun} sound {word}" for word in ("one", "two", "six")] for noun in "wxyz"]
    case = next(added_clauses(clips))
    assert (case.true, case.references) == ("w sound one and w sound two", ["w sound six"])
    assert case.false.startswith("w sound one and y sound")


@pytest.mark.slow
def test_support_finds_swapped_words(model):  # noqa: F811
    shared("judgments")
    ordered, named = (float(row[2].rstrip("%")) for row in rows("brace", 60, DEFAULT_MODEL))
    assert ordered >= 97
    assert named >= 85  # Two standard errors below the figure for all 231 clips.
