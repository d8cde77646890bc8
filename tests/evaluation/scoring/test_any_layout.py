"""One generated table gives one score, however it is saved."""

import csv
import io
import json

import openpyxl
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import earmark
from earmark.files.choosing import AmbiguousFileError

REFERENCES = {
    "café": ["rain drums on a tin roof", "heavy rain falls, then stops", "drops hit a roof"],
    "bell": ["a bell rings twice", 'a "church" bell tolls far away', "a bell is ringing"],
    "病房走廊": ["two dogs bark at a car", "dogs are barking outside", "a car passes; dogs bark"],
}
PREDICTIONS = {"café": "rain falls on a roof", "bell": "a bell tolls", "病房走廊": "a dog barks"}
NAMES = ["file_name", "audio", "wav_path", "Input.audio_url", "sound_name", "id", "key"]
FURTHER = {
    **dict.fromkeys(["prompt", "Title", "Description", "instruction"], lambda n: "say what it is"),
    **dict.fromkeys(["notes", "comment", "question", "qwen"], lambda n: f"a {'b' * n}ell hums on"),
    **dict.fromkeys(["id", "index", "caption_id", "pred_score", "duration"], lambda n: str(n + 1)),
    **dict.fromkeys(["path", "file_path", "model", "split", "text"], lambda n: "unused"),
    **dict.fromkeys(["WorkerId", "label", "name", "reference_id"], lambda n: f"w{n % 4}"),
    **dict.fromkeys(["start_time", "end_time"], lambda n: f"2024-05-0{n + 1} 10:00"),
    "video": lambda n: f"film{n % 2}.mp4",
}


def delimited(rows, separator, encoding, case, title, gaps):
    text = io.StringIO()
    lines = [[case(heading) for heading in rows[0]], *(row.values() for row in rows)]
    spaced = [each for line in lines for each in [line, *[[]] * gaps]]
    csv.writer(text, delimiter=separator).writerows([*[["Results, May"]] * title, *spaced])
    return text.getvalue().encode(encoding)


def workbook(rows):
    book = openpyxl.Workbook()
    for row in [["Results"], [], list(rows[0]), *(list(row.values()) for row in rows)]:
        book.active.append(row)
    book.save(file := io.BytesIO())
    return file.getvalue()


def keyed(rows, name):
    groups = {}
    for row in rows:
        groups.setdefault(row[name], []).append({k: v for k, v in row.items() if k != name})
    return groups


DOCUMENTS = [
    lambda rows, name: rows,
    lambda rows, name: {"model": "mine", "results": rows},
    lambda rows, name: {key: [row[key] for row in rows] for key in rows[0]},
    lambda rows, name: {key: dict(enumerate(row[key] for row in rows)) for key in rows[0]},
    lambda rows, name: dict(enumerate(rows)),
    lambda rows, name: {"columns": list(rows[0]), "data": [list(row.values()) for row in rows]},
    keyed,
    lambda rows, name: [{name: clip, "items": own} for clip, own in keyed(rows, name).items()],
]


@st.composite
def saved(draw, pairs, headings, beside):
    """`beside` are the headings under which the other side's captions may stand in the file."""
    name, caption = draw(st.sampled_from(NAMES)), draw(st.sampled_from(headings))
    further = draw(st.sets(st.sampled_from(sorted(FURTHER.keys() | beside.keys())), max_size=4))
    order = draw(st.permutations(sorted(further | {name, caption})))
    suffix = draw(st.sampled_from([".wav", ".FLAC"]))
    rows = []
    for number, (clip, text) in enumerate(pairs):
        row = {k: beside[k][clip] if k in beside else FURTHER[k](number) for k in further}
        row |= {name: clip + suffix, caption: text}
        rows.append({key: row[key] for key in order})
    match draw(st.sampled_from(["text", "text", "json", "json", "lines", "workbook"])):
        case "text":
            encodings = ["utf-8", "utf-8-sig", "utf-16", "gb18030"]
            choices = [",;\t|", encodings, [str, str.upper, str.title], [0, 1], [0, 1]]
            return delimited(rows, *(draw(st.sampled_from(each)) for each in choices))
        case "json":
            return json.dumps(draw(st.sampled_from(DOCUMENTS))(rows, name)).encode()
        case "lines":
            return "\n".join(map(json.dumps, rows)).encode()
    return workbook(rows)


def scores(folder, references, candidates):
    (folder / "references").write_bytes(references)
    (folder / "candidates").write_bytes(candidates)
    files = folder / "candidates", folder / "references"
    result = earmark.score(
        *files, protocol="coco", metrics=["bleu"], on_warning=lambda warning: None
    ).comparison
    return len(result.clips), result.systems[0].scores, result.human.scores


@pytest.fixture(scope="module")
def clean(tmp_path_factory):
    files = (json.dumps(each).encode() for each in (REFERENCES, PREDICTIONS))
    return scores(tmp_path_factory.mktemp("clean"), *files)


@pytest.mark.slow
def test_the_same_scores_or_a_question_that_says_how_to_answer(tmp_path, clean):
    outcomes = []

    @settings(max_examples=250)
    @given(
        saved(
            [(clip, text) for clip, texts in REFERENCES.items() for text in texts],
            ["caption", "Answer.caption", "sentence", "ground_truth", "reference"],
            dict.fromkeys(["prediction", "generated_text", "hyp", "output"], PREDICTIONS),
        ),
        saved(
            list(PREDICTIONS.items()),
            ["caption_predicted", "pred", "response", "generated_caption", "my_model"],
            {key: {k: v[1] for k, v in REFERENCES.items()} for key in ["caption", "gt", "target"]},
        ),
    )
    def check(references, candidates):
        try:
            assert scores(tmp_path, references, candidates) == clean
            outcomes.append(True)
        except AmbiguousFileError as error:
            assert "columns={" in error.__notes__[0]
            outcomes.append(False)

    check()
    assert sum(outcomes) > 0.7 * len(outcomes)
