"""Files whose structure is not a plain table. Their text is generated."""

import json
from pathlib import Path

import openpyxl
import pytest

from earmark.errors import InputError
from earmark.files.choosing import AmbiguousFileError
from earmark.files.clip_names import NameIndex
from earmark.files.labels import read_labels

RAIN, DROPS, BELL = "rain drums on a roof", "drops fall, then stop", "a bell rings twice"
WANTED = {"a": [RAIN, DROPS], "b": [BELL]}
PAIRS = [(clip, text) for clip, texts in WANTED.items() for text in texts]


def read(tmp_path, content, name="labels", **options):
    (tmp_path / name).write_text(content if isinstance(content, str) else json.dumps(content))
    return read_labels(tmp_path / name, **options)


def captions(file):
    return {Path(name).stem: [x.caption for x in own] for name, own in file.by_clip().items()}


def chat(clip, text):
    asked = [{"type": "audio", "audio": f"{clip}.wav"}, {"type": "text", "text": "What is it?"}]
    return {"conversations": [{"from": "human", "value": asked}, {"from": "gpt", "value": text}]}


STRUCTURES = {
    "keyed lists": WANTED,
    "keyed and wrapped": {"version": 2, "data": WANTED},
    "keyed records": {
        k: [{"id": n, "caption": t} for n, t in enumerate(v)] for k, v in WANTED.items()
    },
    "keyed fields": {clip: {"captions": texts, "seconds": 3} for clip, texts in WANTED.items()},
    "a key a line": "\n".join(json.dumps({clip: text}) for clip, text in PAIRS),
    "keyed columns": {"references": WANTED, "predictions": {"a": "a hum", "b": "a hiss"}},
    "nested": [
        {
            "id": clip,
            "events": [{"n": 1}, {"n": 2}],
            "takes": [{"by": "w", "caption": t} for t in texts],
        }
        for clip, texts in WANTED.items()
    ],
    "beside nested labels": [
        {"id": clip, "captions": texts, "events": [{"label": "some sound"}, {"label": "a noise"}]}
        for clip, texts in WANTED.items()
    ],
    "text objects": [{"id": "a", "caption": {"text": [RAIN, DROPS]}}, {"id": "b", "caption": BELL}],
    "keyed with ids": {
        k: [{"id": f"{k}_{n}", "name": f"r{n}", "text": t} for n, t in enumerate(v)]
        for k, v in WANTED.items()
    },
    "token lists": [{"id": clip, "caption": text.split()} for clip, text in PAIRS],
    "lines in a cell": f'id;captions\na;"{RAIN}\n{DROPS}"\nb;{BELL}\n',
    "records in cells": "audio\tcaption\n"
    + "".join(f"['{k}.wav']\t{json.dumps({'text': v})}\n" for k, v in WANTED.items()),
    "a translated header": "file;caption\n文件名;描述\n" + "".join(f"{k};{t}\n" for k, t in PAIRS),
    "other tokens": [{"id": k, "text": f"<|begin|><|en|>{t} [EOS]. <unk>"} for k, t in PAIRS],
    "rows": [["clip", "caption"], *PAIRS],
    "rows without a header": PAIRS,
    "chats": [chat(*pair) for pair in PAIRS],
    "tokenized": [{"id": k, "captions": [t.split() for t in v]} for k, v in WANTED.items()],
    "python lists": "id\tcaptions\n" + "".join(f"{k}\t{v}\n" for k, v in WANTED.items()),
    "numpy lists": f"id\tcaptions\na\t['{RAIN}' '{DROPS}']\nb\t['{BELL}']\n",
    "no header": "".join(f"{clip};{text}\n" for clip, text in PAIRS),
    "kaldi": "".join(f"{clip}x {text}\n" for clip, text in PAIRS)
    .replace("ax", "x/a")
    .replace("bx", "b"),
    "start and end tokens": [{"id": clip, "text": f"<s> {text} </s><pad>"} for clip, text in PAIRS],
    "rejected work": [
        *({"id": clip, "text": text, "Status": "Approved"} for clip, text in PAIRS),
        {"id": "a", "text": "asdf asdf", "Status": "REJECTED"},
    ],
    "three headers": 'Q0\tclip\tcaption\nWhen\tWhich one\tSay it\n{"ImportId":"q"}\t{}\t{}\n'
    + "".join(f"1\t{clip}\t{text}\n" for clip, text in PAIRS),
    "a total": "clip;caption\n" + "".join(f"{k};{t}\n" for k, t in PAIRS) + "Total:;3 captions;9\n",
    "a huge cell": "clip;caption\n"
    + "".join(f"{k};{t}\n" for k, t in PAIRS)
    + "b;"
    + "x" * 200_000,
}


@pytest.mark.parametrize("structure", STRUCTURES)
def test_every_structure_gives_the_same_captions(tmp_path, structure):
    file = read(tmp_path, STRUCTURES[structure])
    assert captions(file) == WANTED
    assert {clip.split for clip in file.clips.values()} == {""}


@pytest.mark.parametrize("separator", "\t|;,")
def test_names_keep_their_spaces_in_a_table_without_a_header(tmp_path, separator):
    text = f"wet roof{separator}{RAIN}\nchurch tower 2{separator}{BELL}\n"
    file = read(tmp_path, text, "labels.txt", mapping={"1": "file_name", "2": "caption"})
    assert captions(file) == {"wet roof": [RAIN], "church tower 2": [BELL]}


@pytest.mark.parametrize("text", [DROPS, "医生在说话,病人在咳嗽"])
def test_commas_in_kaldis_text_are_punctuation(tmp_path, text):
    file = read(tmp_path, f"utt1 {text}\nutt2 {text}\n", "text")
    assert captions(file) == {"utt1": [text], "utt2": [text]}


def test_thousands_of_keys_are_rows(tmp_path):
    keyed = {f"clip_{number}": BELL for number in range(3000)} | {"video": RAIN, "text": RAIN}
    assert len(read(tmp_path, keyed, candidates=True).labels) == 3002


@pytest.mark.parametrize("splits", [("train", "test"), ("easy", "hard")])
def test_keys_that_hold_several_clips_are_splits(tmp_path, splits):
    rows = [{"file_name": f"{clip}.wav", "caption": BELL} for clip in "abc"]
    file = read(tmp_path, dict(zip(splits, [rows[:2], rows[2:]], strict=True)))
    assert [clip.split for clip in file.clips.values()] == [splits[0], *splits]


def test_a_quotation_mark_swallows_no_rows(tmp_path):
    rows = 'a.wav{0}"rain falls\nb.wav{0}a man says stop"\n'
    tabs = read(tmp_path, "file\tcaption\n" + rows.format("\t"))
    assert captions(tabs) == {"a": ['"rain falls'], "b": ['a man says stop"']}
    with pytest.raises(InputError, match=r'row 2 has a quotation mark \("\)'):
        read(tmp_path, "file,caption\n" + rows.format(","))


def test_language_tags_lose_their_region_unless_it_is_written_apart(tmp_path):
    tags = ["en-GB", "ENG", "de_AT", "fra", "cmn-Hans-CN", "pt-BR", "zh-TW"]
    file = read(tmp_path, [{"id": "a", "text": BELL, "lang": tag} for tag in tags])
    assert [x.language for x in file.labels] == ["en", "en", "de", "fr", "zh", "pt-br", "zh-tw"]


TIMED = {
    "start and end": "clip;start;end;caption\ny.wav;1;2,5;{0}\ny.wav;1;4;{1}\n",
    "onset and offset": "clip;onset;offset;caption\ny.wav;1;2.5;{0}\ny.wav;1;4;{1}\n",
    "milliseconds": "clip;start_ms;End (ms);caption\ny.wav;1000;2500;{0}\ny.wav;1000;4000;{1}\n",
    "durations": "clip;offset;duration;caption\ny.wav;1;1.5;{0}\ny.wav;0:01;3;{1}\ny.wav;9;1;\n",
    "no header": "y.wav\t1\t2.5\t{0}\ny.wav\t1\t4\t{1}\n",
    "subtitle times": "clip;from;to;caption\ny;0:00:01,000;0:00:02,500;{0}\ny;0:01;0:04;{1}\n",
    "other words": "clip;event_onset;event_offset;caption\ny;1;2.5;{0}\ny;1;4;{1}\n",
    "regions": '{{"audio": "y.wav", "transcription": ["{0}", "{1}"], "labels": ['
    '{{"start": 1, "end": 2.5, "labels": ["x"]}}, {{"start": 1, "end": 4, "labels": ["x"]}}]}}',
    "side by side": '{{"y": {{"timestamps": [[1, 2.5], [1, 4]], "sentences": ["{0}", "{1}"]}}}}',
    "nested": '{{"audio": "y.wav", "events": [{{"start": 1, "end": 2.5, "text": "{0}"}},'
    '{{"start": 1, "end": 4, "text": "{1}"}}]}}',
}


@pytest.mark.parametrize("layout", TIMED)
def test_captions_of_different_parts_stay_apart(tmp_path, layout):
    file = read(tmp_path, TIMED[layout].format(RAIN, BELL))
    clips = [file.clips[label.file_name] for label in file.labels]
    assert [(clip.offset, clip.duration) for clip in clips] == [(1, 1.5), (1, 3)]


@pytest.mark.parametrize(
    ("heading", "a", "b"),
    [
        ("start_sample", 0, 8000),
        ("at", "0-5", "5-9"),
        ("start", 0, 5),
        ("end", 5, 9),
        ("time", 1, 7),
    ],
)
def test_times_that_cannot_be_read_are_asked_about(tmp_path, heading, a, b):
    text = f"clip;{heading};caption\ny;{a};{RAIN}\ny;{b};{BELL}\n"
    with pytest.raises(AmbiguousFileError, match=heading):
        read(tmp_path, text)
    assert list(read(tmp_path, text, mapping={heading: ""}).clips) == ["y"]


def test_details_on_one_row_do_not_split_a_clip(tmp_path):
    rows = f"y;20;10;{RAIN}\ny;;;{BELL}\ny;20;10.02;{DROPS}\n"
    assert list(read(tmp_path, "clip;offset;duration;caption\n" + rows).clips) == ["y"]


def test_a_workers_clock_times_are_no_part(tmp_path):
    rows = "a;1700000000;1700000020;x y\na;1700000100;1700000130;y z\n"
    assert list(read(tmp_path, "clip;start_time;end_time;caption\n" + rows).clips) == ["a"]


def test_a_youtube_id_may_have_its_start_in_it(tmp_path):
    [clip] = read(tmp_path, "ytid,caption\n-Ab3_x9QkLw_000042,rain").clips.values()
    assert (clip.source, clip.offset) == ("https://www.youtube.com/watch?v=-Ab3_x9QkLw", 42)


@pytest.mark.parametrize(
    ("name", "other", "matches"),
    [
        ("Y-Ab3_x9QkLw.wav", "-Ab3_x9QkLw.flac", True),
        ("-Ab3_x9QkLw", "audio/-Ab3_x9QkLw_30.mp4", True),
        ("Y-Ab3_x9QkLw_30.000_40.000.wav", "-Ab3_x9QkLw_30000.wav", True),
        ("-Ab3_x9QkLw_30.wav", "-Ab3_x9QkLw_90.wav", False),
        ("dog_barking.wav", "dog_barking_2.wav", False),
        ("https://example.org/a/my%20bell.wav?sig=1.2", "my bell.wav", True),
        ("/data/upload/7/9f8e7d6c-bell.wav", "bell.wav", True),
        ("https://example.org/get?id=1", "https://example.org/get?id=2", False),
    ],
)
def test_names_of_one_recording_match_both_ways(name, other, matches):
    assert bool(NameIndex([name]).find(other)) == bool(NameIndex([other]).find(name)) == matches


def test_a_merged_cell_names_all_its_rows(tmp_path):
    book = openpyxl.Workbook()
    for row in [["Title"], ["clip", "Captions"], ["a", RAIN], [None, DROPS], ["b", None, BELL]]:
        book.active.append(row)
    for cells in ("A1:C1", "B2:C2", "A3:A4", "A5:A900"):
        book.active.merge_cells(cells)
    book.save(tmp_path / "a.xlsx")
    file = read_labels(tmp_path / "a.xlsx")
    assert captions(file) == WANTED
    assert "row 1: it is above the header" in str(*(error for _, error in file.problems))


def test_a_workbook_saved_by_libreoffice():
    """It has a title, a merged name, a formula, a total and a name that looks like a number."""
    file = read_labels(Path(__file__).with_name("generated-libreoffice.xlsx"))
    assert captions(file) == {"a": [RAIN, DROPS], "b": [BELL], "007": ["医生说话，脚步声。"]}
    assert "row 8: it looks like a total" in str(file.problems[-1].error)
