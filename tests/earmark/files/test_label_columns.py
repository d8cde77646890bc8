"""Which column is read, in tables whose text is generated."""

import pytest

from earmark.files.choosing import AmbiguousFileError
from earmark.files.labels import read_labels
from tests.earmark.files.test_questions import suggested

VALUES = {
    "name": ["a.wav", "b.wav", "c.wav"],
    "people": ["rain drums on a roof", "a bell rings twice", "two dogs bark"],
    "system": ["water falls down", "a chime sounds", "an animal calls"],
    "same": ["describe the clip"] * 3,
    "placeholder": ["none"] * 3,
    "number": ["0.3", "12", "7"],
    "id": ["x17", "x4", "x9"],
}


def read(tmp_path, columns, **options):
    """`columns` has the key in VALUES for each heading."""
    rows = [columns, *zip(*(VALUES[key] for key in columns.values()), strict=True)]
    (tmp_path / "a.csv").write_text("".join(",".join(row) + "\n" for row in rows))
    return read_labels(tmp_path / "a.csv", **options)


def captions(file):
    return [label.caption for label in file.labels]


@pytest.mark.parametrize(
    ("people", "system"),
    [
        *[("caption", "generated_caption"), ("gt", "pred"), ("Ground Truth", "caption_predicted")],
        *[("references", "output"), ("answer", "model_prediction"), ("ref_text", "hypText")],
        *[("target", "response"), ("human_caption", "whisper_v2"), ("参考描述", "生成描述")],
    ],
)
def test_each_side_gets_its_own_column(tmp_path, people, system):
    columns = {"audio": "name", people: "people", "prompt": "same", system: "system"}
    assert captions(read(tmp_path, columns)) == VALUES["people"]
    file = read(tmp_path, columns, candidates=True)
    assert captions(file) == VALUES["system"]
    assert file.columns.left == [people, "prompt"]


@pytest.mark.parametrize(
    ("a", "b", "candidates"),
    [
        *[("caption", "reference", False), ("description", "text", False)],
        *[("pred_greedy", "pred_beam", True), ("caption", "output", True)],
        *[("caption_1", "caption_2", True), ("qwen", "whisper", True)],
    ],
)
def test_two_that_fit_are_refused_until_one_is_named(tmp_path, a, b, candidates):
    columns = {"audio": "name", a: "people", b: "system"}
    with pytest.raises(AmbiguousFileError, match=f"could be .*: {a}, {b}") as asked:
        read(tmp_path, columns, candidates=candidates)
    assert not suggested(asked.value)
    file = read(tmp_path, columns, candidates=candidates, mapping={b: "caption"})
    assert captions(file) == VALUES["system"]


def test_two_that_say_the_same_are_no_choice(tmp_path):
    file = read(tmp_path, {"audio": "name", "path": "name", "text": "people", "sentence": "people"})
    assert (captions(file), file.problems) == (VALUES["people"], [])


def test_a_plainer_heading_wins_with_a_warning(tmp_path):
    file = read(tmp_path, {"audio": "name", "description": "system", "caption": "people"})
    assert captions(file) == VALUES["people"]
    assert "read from caption, and not from description" in str(*file.warnings)


@pytest.mark.parametrize(("heading", "key"), [("sound_name", "name"), ("id", "id"), ("x", "name")])
def test_a_constant_column_gives_way(tmp_path, heading, key):
    columns = {"file_name": "placeholder", heading: key, "caption": "same", "Answer.text": "people"}
    file = read(tmp_path, columns)
    assert (list(file.clips), captions(file)) == (VALUES[key], VALUES["people"])


def test_a_system_that_always_says_the_same_keeps_its_column(tmp_path):
    columns = {"audio": "name", "caption": "people", "prediction": "same", "pred_score": "number"}
    assert captions(read(tmp_path, columns, candidates=True)) == VALUES["same"]


def test_a_file_that_falls_on_one_clip_is_called_out(tmp_path):
    file = read(tmp_path, {"audio": "placeholder", "caption": "people", "take": "id"})
    assert "a.csv: all rows fall on one clip, none" in str(*file.warnings)


def test_predictions_alone_are_a_machines_unless_they_are_named_as_captions(tmp_path):
    columns = {"audio": "name", "pred": "system"}
    assert {label.origin for label in read(tmp_path, columns).labels} == {"generated"}
    assert {x.origin for x in read(tmp_path, columns, mapping={"pred": "caption"}).labels} == {""}


def test_a_question_shows_the_columns_and_a_whole_command(tmp_path):
    with pytest.raises(AmbiguousFileError) as asked:
        read(tmp_path, {"audio": "name", "n": "number", "what happens": "people"})
    advice = asked.value.advice(["earmark", "score", "my file.csv"])
    assert "earmark score 'my file.csv' --column 'what happens=caption'" in advice
    assert "n: 0.3 | 12 | 7" in advice and "--column" not in str(asked.value)


def test_one_question_names_everything_that_is_missing(tmp_path):
    with pytest.raises(AmbiguousFileError) as asked:
        read(
            tmp_path,
            {
                "take": "id",
                "alpha": "people",
                "beta": "system",
                "begin": "number",
                "x_end": "number",
            },
        )
    assert [doubt.role for doubt in asked.value.doubts] == ["", "caption", "file_name"]


@pytest.mark.parametrize("others", [{}, {"caption": "people"}, {"Caption (Mei)": "people"}])
def test_a_name_in_brackets_may_be_a_models(tmp_path, others):
    with pytest.raises(AmbiguousFileError, match=r"Caption \(Gemma\)"):
        read(tmp_path, {"audio": "name", **others, "Caption (Gemma)": "system"})


def test_a_systems_file_may_have_several_scores(tmp_path):
    columns = {"audio": "name", "prediction": "system", "CLAP": "number", "errors": "number"}
    assert read(tmp_path, columns, candidates=True).scores["b.wav"] == {"CLAP": 12, "errors": 12}


def test_a_references_tokens_do_not_go_to_the_prediction(tmp_path):
    columns = {"audio": "name", "caption": "people", "tokens": "people", "prediction": "system"}
    assert read(tmp_path, columns).labels[0].tokens == VALUES["people"][0].split()
    assert read(tmp_path, columns, candidates=True).labels[0].tokens is None


@pytest.mark.parametrize("heading", ["system", "model", "category"])
def test_a_systems_name_or_a_class_is_not_its_caption(tmp_path, heading):
    for other, caption in [("same", "system"), ("people", "same")]:
        file = read(
            tmp_path, {"audio": "name", heading: other, "caption": caption}, candidates=True
        )
        assert captions(file) == VALUES[caption]


@pytest.mark.parametrize("heading", ["Caption (model)", "llm_caption", "机器描述", "cands"])
def test_a_machines_column_is_known_by_any_of_its_words(tmp_path, heading):
    assert read(tmp_path, {"audio": "name", heading: "system"}).labels[0].origin == "generated"
    columns = {"audio": "name", heading: "system", "Caption (human)": "people"}
    assert captions(read(tmp_path, columns)) == VALUES["people"]


@pytest.mark.parametrize("heading", ["Answer.sound", "what happens"])
def test_a_tasks_description_gives_way_to_any_answer(tmp_path, heading):
    columns = {"audio": "name", "Description": "same", heading: "people"}
    assert captions(read(tmp_path, columns | {"HITId": "id", "WorkerId": "id"})) == VALUES["people"]
    with pytest.raises(AmbiguousFileError) as asked:
        read(tmp_path, columns)
    assert suggested(asked.value) == {heading: "caption"}


@pytest.mark.parametrize("heading", ["human_labels", "label", "verified_by_human", "data.text"])
def test_an_exact_heading_wins_over_one_that_contains_a_word(tmp_path, heading):
    columns = {"audio": "name", heading: "system", "description": "people"}
    assert captions(read(tmp_path, columns)) == VALUES["people"]


def test_a_date_under_end_time_does_not_make_a_constant_column_the_names(tmp_path):
    rows = [f"{name}.wav,unused,a {name} is heard,2024-05-01 10:00" for name in ("dog", "cat")]
    (path := tmp_path / "a.csv").write_text("\n".join(["id,file_path,caption,end_time", *rows]))
    assert list(read_labels(path).clips) == ["dog.wav", "cat.wav"]
