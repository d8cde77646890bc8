from dataclasses import asdict

import pandas as pd
import pytest

import earmark
from tests.earmark.statistics.test_results import KINDS

REFERENCES = {
    f"{n}.wav": [f"a dog barks {n} times", f"the dog is barking {n} times"] for n in range(12)
}
CAPTIONS = {"good": "a dog barks", "bad": "rain falls"}
SCORES = [
    {"clip": n, "system": system, "caption": text, "evaluator": who, "score": len(system) + 0.125}
    for n in range(12)
    for system, text in CAPTIONS.items()
    for who in "xy"
]


@pytest.mark.slow
def test_a_path_a_list_and_a_data_frame_give_the_same_result(tmp_path):
    rows = [asdict(rating) for rating in KINDS["criteria"]]
    rows[0]["score"] = None
    frame = pd.DataFrame(rows)
    frame.to_csv(path := tmp_path / "ratings.csv")
    with pytest.warns(UserWarning, match="there is no score"):
        results = [earmark.agreement(each) for each in (path, rows, frame, frame.set_index("clip"))]
    assert all(result == results[0] for result in results)
    assert (results[0].missing, len(results[0].criteria)) == (1, 2)


def test_a_notebook_shows_the_verdict_and_the_tables_with_names_as_text():
    rows = [row | {"system": f"<i>{row['system']}"} for row in SCORES]
    result = earmark.agreement(rows)
    page = result._repr_html_()
    assert page.startswith("<p>For these listeners, &lt;i&gt;good came out") and "<i>" not in page
    assert "<table>" in page and "| Mean |" in repr(result)


def test_bad_rows_name_the_row():
    with pytest.raises(earmark.InputError, match="ratings, row 2: “fine” is not a score"):
        earmark.agreement([SCORES[0], SCORES[1] | {"score": "fine"}])
    with pytest.raises(earmark.InputError, match="ratings has no"):
        earmark.agreement([])


def test_references_add_how_well_metrics_follow_scores_and_votes():
    scored = earmark.agreement(SCORES, references=REFERENCES, metrics="rouge_l")
    assert scored.metrics["rouge_l"]["per_caption"]["spearman"] == pytest.approx(1)
    sides = {"system_a": "bad", "system_b": "good", "caption_a": "rain", "caption_b": "a dog"}
    votes = [{"clip": n, "evaluator": "x", **sides, "choice": "ab"[n > 2]} for n in range(12)]
    (table,) = earmark.agreement(votes, references=REFERENCES, metrics="rouge_l").metric_tables()
    assert table.rows[0][2].value == 0.75


def test_captions_that_metrics_cannot_score_are_named():
    with pytest.warns(UserWarning, match="cannot score 2 of the captions"):
        earmark.agreement(SCORES, references=REFERENCES | {"0.wav": ["only one"]})
    with pytest.raises(earmark.InputError, match="cannot score 24 of the captions"):
        earmark.agreement(SCORES, references={"other.wav": ["a", "b"]})
    with pytest.raises(earmark.InputError, match="no captions for metrics"):
        earmark.agreement(pd.DataFrame(SCORES).drop(columns="caption"), references=REFERENCES)
