import json

import pytest

from earmark.files.candidates import match_candidates
from earmark.files.choosing import AmbiguousFileError
from earmark.files.labels import read_for_import, read_labels
from tests.shared import shared


def read(tmp_path, name, content, **options):
    path = tmp_path / name
    path.write_text(content if isinstance(content, str) else json.dumps(content), encoding="utf-8")
    return read_labels(path, **options)


def captions(file):
    return {name: [x.caption for x in labels] for name, labels in file.by_clip().items()}


def test_the_papers_raw_table():
    file = read_labels(shared("hospital/hospital_cn_all.csv"))
    assert (file.layout, len(file.clips), len(file.labels)) == ("paper", 3709, 11120)
    assert len(file.problems) == 6
    assert file.labels[0].answers["sources"] == "说话人，纸张。"
    assert file.labels[0].answers["qualities"] == "说话的声音，纸张摩擦声。"


def test_the_papers_json_keeps_its_tokens():
    file = read_labels(shared("hospital/dev_cn.json"))
    assert (len(file.clips), len(file.labels)) == (371, 1112)
    assert sum(len(label.tokens) for label in file.labels) / 1112 == pytest.approx(11.2, abs=0.01)


def test_clotho_and_its_metadata():
    file = read_labels(shared("clotho/clotho_captions_evaluation.csv"))
    assert (file.layout, len(file.clips), len(file.labels)) == ("clotho", 1045, 5225)
    metadata = read_for_import(shared("clotho/clotho_metadata_evaluation.csv"), "metadata")
    clip = metadata.clips["Radio Garble.wav"]
    assert (clip.author, clip.licence) == (
        "Benboncan",
        "http://creativecommons.org/licenses/by/3.0/",
    )
    assert (clip.source[-12:], clip.offset) == ("sounds/80399", 1024 / 44100)
    assert not metadata.problems


def test_audiocaps(tmp_path):
    text = "audiocap_id,youtube_id,start_time,caption\n1,-0a_b,30,Rain\n2,-0a_b,30,Drops\n"
    file = read(tmp_path, "val.csv", text)
    assert (file.layout, captions(file)) == ("audiocaps", {"Y-0a_b.wav": ["Rain", "Drops"]})
    assert file.clips["Y-0a_b.wav"].offset == 30


def test_dcase_candidates_and_references_in_one_file(tmp_path):
    text = "file_name,caption_predicted,caption_reference_01,caption_reference_02\na,p,r,s\nb,,t,\n"
    assert captions(read(tmp_path, "a.csv", text)) == {"a": ["r", "s"], "b": ["t"]}
    assert captions(read(tmp_path, "a.csv", text, candidates=True)) == {"a": ["p"], "b": []}


def test_macs(tmp_path):
    text = """files:
- filename: audio/park-1.wav
  annotations:
  - {annotator_id: 12, sentence: birds sing, tags: [birds_singing, footsteps]}
- filename: audio/park-2.wav
  annotations: []
"""
    file = read(tmp_path, "MACS.yaml", text)
    assert captions(file) == {"audio/park-1.wav": ["birds sing"], "audio/park-2.wav": []}
    assert (file.layout, file.labels[0].rater) == ("macs", "12")
    assert file.labels[0].answers == {"sounds": "birds_singing, footsteps"}


@pytest.mark.parametrize(("clips", "key"), [("images", "image_id"), ("audio samples", "audio_id")])
def test_coco(tmp_path, clips, key):
    document = {
        clips: [{"id": 1, "file_name": "a.wav"}, {"id": 2, "file_name": "b.wav"}],
        "annotations": [{"id": 2, key: 1, "caption": "Rain"}, {key: 9, "caption": "Lost"}],
    }
    file = read(tmp_path, "coco.json", document)
    assert (file.layout, captions(file)) == ("coco", {"a.wav": ["Rain"], "b.wav": []})
    assert any("row 2: the file lists no clip 9" in str(problem.error) for problem in file.problems)


def test_label_studio(tmp_path):
    def done(rater, cancelled=False, **texts):
        result = [{"from_name": key, "value": {"text": [text]}} for key, text in texts.items()]
        return {"completed_by": rater, "was_cancelled": cancelled, "result": result}

    tasks = [
        {
            "data": {"audio": "/data/upload/3/0a1b2c3d-%E7%97%85%E6%88%BF_1.wav"},
            "annotations": [done(1, box="Rain", sounds="rain"), done(2, True, box="No")],
        },
        {
            "data": {"sound": "/data/local-files/?d=ward/20240501-b.wav"},
            "annotations": [done({"id": 2, "email": "someone@example.org"}, box="Wind")],
        },
    ]
    file = read(tmp_path, "export.json", tasks)
    assert captions(file) == {"病房_1.wav": ["Rain"], "ward/20240501-b.wav": ["Wind"]}
    assert [(x.rater, x.answers) for x in file.labels] == [("1", {"sounds": "rain"}), ("2", {})]


def test_audiofolder_with_a_list_of_captions(tmp_path):
    file = read(tmp_path, "metadata.jsonl", {"file_name": "a.wav", "captions": ["Rain", "Drops"]})
    assert (file.layout, captions(file)) == ("audiofolder", {"a.wav": ["Rain", "Drops"]})


def test_a_column_for_each_language(tmp_path):
    file = read(tmp_path, "a.csv", "file,caption_zh,Caption (English)\na.wav,雨声,Rain\n")
    assert [(x.language, x.caption) for x in file.labels] == [("zh", "雨声"), ("en", "Rain")]


def test_unclear_columns_can_be_mapped(tmp_path):
    path = tmp_path / "a.csv"
    path.write_text("My notes\ntake;what happens;mood\n1.wav;Rain, then wind;calm\n")
    mapping = {"Take": "file_name", "what happens": "caption", "mood": "answer:qualities"}
    [label] = read_for_import(path, "a.csv", mapping=mapping).labels
    assert (label.file_name, label.caption) == ("1.wav", "Rain, then wind")
    assert label.answers == {"qualities": "calm"}


def lines(*records):
    return "\n".join(map(json.dumps, records))


def times(file):
    return [(clip.part.recording, clip.offset, clip.duration) for clip in file.clips.values()]


def test_lhotses_cuts_count_from_their_own_start(tmp_path):
    heard = [{"id": "s", "recording_id": "dock", "start": 1, "duration": 2, "text": "Gulls cry"}]
    cuts = [{"id": f"cut{n}", "start": n, "duration": 5, "supervisions": heard} for n in (0, 10)]
    assert times(read(tmp_path, "cuts.jsonl", lines(*cuts))) == [("dock", 1, 2), ("dock", 11, 2)]


@pytest.mark.parametrize(
    "reply",
    [
        {"response": {"body": {"choices": [{"message": {"content": "Gulls cry"}}]}}},
        {"response": {"body": {"output": [{"summary": []}, {"content": [{"text": "Gulls cry"}]}]}}},
        {"result": {"message": {"content": [{"thinking": "Hm"}, {"text": "Gulls cry"}]}}},
        {"response": {"candidates": [{"content": {"parts": [{"text": "Gulls cry"}]}}]}},
    ],
)
def test_batch_replies_of_which_one_failed(tmp_path, reply):
    text = lines({"custom_id": "a", "error": {"code": 500}}, {"custom_id": "b", **reply})
    file = read(tmp_path, "batch.jsonl", text, candidates=True)
    assert captions(file) == {"a": [], "b": ["Gulls cry"]}
    assert "row 1: the caption is empty" in str(file.problems[0].error)


def test_ravens_views_are_one_selection_in_its_own_file(tmp_path):
    text = (
        "Selection\tView\tBegin Time (s)\tEnd Time (s)\tBegin File\tFile Offset (s)\tAnnotation\n"
    )
    text += "".join(
        f"1\t{view} 1\t61\t63\tb.wav\t1\tGulls cry\n" for view in ("Wave", "Spectrogram")
    )
    file = read(tmp_path, "selections.txt", text)
    assert (times(file), len(file.labels), len(file.problems)) == ([("b.wav", 1, 2)], 1, 1)


def test_webvtt_is_about_the_recording_of_its_name(tmp_path):
    file = read(tmp_path, "dock.en.vtt", "WEBVTT\n\n00:01.000 --> 00:03.500\n<i>Gulls</i>\ncry\n")
    assert (times(file), file.labels[0].caption) == ([("dock", 1, 2.5)], "Gulls cry")


def test_parquet_is_read_without_its_sound(tmp_path):
    arrow, parquet = pytest.importorskip("pyarrow"), pytest.importorskip("pyarrow.parquet")
    rows = [{"audio": {"bytes": b"\0\xff", "path": "a.wav"}, "captions": ["Rain", "Drops"]}]
    parquet.write_table(arrow.Table.from_pylist(rows), tmp_path / "train.parquet")
    assert captions(read_labels(tmp_path / "train.parquet")) == {"a.wav": ["Rain", "Drops"]}


@pytest.mark.parametrize(
    ("text", "mapping"),
    [
        ("file,model,caption\na,gru,Rain\nb,gru,Wind\na,llm,Drops\nb,llm,Gusts\n", {}),
        ("file,gru,llm\na,Rain,Drops\nb,Wind,Gusts\n", dict.fromkeys(["gru", "llm"], "prediction")),
    ],
)
def test_one_file_may_hold_several_systems(tmp_path, text, mapping):
    file = read(tmp_path, "all.csv", text, candidates=True, mapping=mapping)
    assert {name: captions(own) for name, own in file.systems.items()} == {
        "gru": {"a": ["Rain"], "b": ["Wind"]},
        "llm": {"a": ["Drops"], "b": ["Gusts"]},
    }
    with pytest.raises(AmbiguousFileError, match="several systems: gru, llm"):
        match_candidates(file, ["a", "b"])


def test_peoples_captions_keep_what_looks_like_wrapping(tmp_path):
    assert captions(read(tmp_path, "a.csv", "file,caption\na,*bang* twice\n")) == {
        "a": ["*bang* twice"]
    }


def test_a_source_names_a_recording_unless_it_differs_within_clips(tmp_path):
    text = "file,caption,source\na,Rain,{}\na,Drops,{}\nb,Wind,{}\nb,Gusts,{}\n"
    for sources, wanted in [("xxyy", ["x", "y"]), ("xyxy", ["", ""])]:
        file = read(tmp_path, "a.csv", text.format(*sources))
        assert [clip.source for clip in file.clips.values()] == wanted


def test_a_row_that_looks_like_headings_is_reported(tmp_path):
    file = read(tmp_path, "a.csv", "file,caption\nsound,Description\nbell,A bell rings\n")
    assert "row 2: it looks like more headings" in str(*(error for _, error in file.problems))
