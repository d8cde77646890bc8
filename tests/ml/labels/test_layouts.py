import json

import pytest

from ml.labels import read_labels
from ml.labels.reading import read_for_import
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
    assert any("row 2 refers to clip 9" in str(problem.error) for problem in file.problems)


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
