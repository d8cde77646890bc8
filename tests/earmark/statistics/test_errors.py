from dataclasses import replace
from random import Random

import krippendorff
import numpy as np
import pytest

from earmark.files.rating_records import Marking
from earmark.statistics.errors import analyse_errors
from earmark.statistics.kinds import metric_agreement
from evaluation.studies.kinds.errors import count_runs


def generated(chances, clips=40, evaluators=6, seed=0):
    """Markings of captions of 4 to 12 words. `chances` are each system's, of a word's marking."""
    random, markings = Random(seed), []
    for clip in range(clips):
        for system, chance in chances.items():
            words = random.randint(4, 12)
            wrong = [random.random() < chance for _ in range(words)]
            for evaluator in range(evaluators):
                marked = tuple(i for i in range(words) if wrong[i] and random.random() < 0.8)
                where = f"c{clip}", system, f"{clip}{system}", f"e{evaluator}"
                counts = count_runs(marked), random.randint(0, 2)
                markings.append(Marking(*where, words, *counts, marked))
    return markings


def test_adjacent_marked_words_are_one_hallucination():
    assert [count_runs(marked) for marked in ([], [0], [2, 1, 3], [0, 1, 3, 5, 6])] == [0, 1, 1, 3]


def test_rates_are_totals_over_captions_and_over_words():
    markings = generated({"x": 0.2})
    system = analyse_errors(markings).criteria[0].systems["x"]
    total = sum(each.hallucinations for each in markings)
    assert system.per_caption == pytest.approx(total / len(markings))
    assert system.per_100_words == pytest.approx(100 * total / sum(m.words for m in markings))
    assert system.per_100_words_ci95[0] < system.per_100_words < system.per_100_words_ci95[1]


def test_the_verdict_names_the_system_with_fewer_errors():
    result = analyse_errors(generated({"worse": 0.3, "better": 0.03}))
    assert result.verdict().startswith(
        "On hallucinations, listeners found clearly fewer in better than in worse; on omissions, "
        "this study cannot tell "
    )
    first, second = result.explanation()
    assert first.startswith("Hallucinations: Listeners found clearly fewer in better than in worse")
    assert second.startswith("Omissions: ")
    assert "cannot tell" in second and not result.is_decided
    (clear,), (unclear,) = (each.comparisons for each in result.criteria)
    assert clear.p_clustered == pytest.approx(2 * clear.p_clustered_uncorrected)
    assert unclear.p_clustered == pytest.approx(unclear.p_clustered_uncorrected)


def test_agreement_on_words_is_the_librarys_nominal_alpha():
    markings = generated({"x": 0.2})
    by_evaluator = [
        [word in m.marked for m in markings if m.evaluator == f"e{e}" for word in range(m.words)]
        for e in range(6)
    ]
    expected = krippendorff.alpha(np.array(by_evaluator, int), level_of_measurement="nominal")
    assert analyse_errors(markings).criteria[0].systems["x"].word_alpha == pytest.approx(expected)


def test_no_errors_at_all_still_leave_room_for_some():
    system = analyse_errors(generated({"x": 0})).criteria[0].systems["x"]
    assert system.per_caption_ci95 == pytest.approx([0, 3.689 / 40], abs=1e-4)
    assert system.krippendorff_alpha is None and "krippendorff_alpha" in system.undefined


def test_counts_alone_give_what_they_can():
    counts = [replace(m, words=0, marked=None, omissions=None) for m in generated({"x": 0.2})]
    (only,) = analyse_errors(counts).criteria
    assert only.systems["x"].per_caption > 0
    assert {"per_100_words", "word_alpha"} <= only.systems["x"].undefined.keys()


def test_a_metric_that_falls_with_errors_correlates_positively():
    markings = generated({"x": 0.2}, evaluators=1)
    found = metric_agreement(markings, {each.item: -each.hallucinations for each in markings})
    hallucinations, omissions = (each["per_caption"]["pearson"] for each in found["criteria"])
    assert hallucinations == pytest.approx(1) and abs(omissions) < 0.5
