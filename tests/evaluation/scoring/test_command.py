import csv
import json

import pytest
from click.testing import CliRunner

from earmark.tables import csv_text
from tests.earmark.metrics.captions import REFERENCES as SOUNDS
from tests.shared import shared
from webapp.cli import main

REFERENCES = """file_name,split,caption
a.wav,dev,a dog barks
a.wav,dev,a dog is barking
b.wav,dev,a bell rings
b.wav,dev,bells are ringing
c.wav,dev,alone
t.wav,train,a dog growls
t.wav,train,a dog growls
"""


@pytest.fixture
def score(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("EARMARK_METRICS", "bleu,rouge_l,cider_d")
    (tmp_path / "labels.csv").write_text(REFERENCES)
    (tmp_path / "mine.csv").write_text("file_name;caption_predicted\nA.mp4;A dog barks.\nb.wav;\n")
    return lambda arguments: CliRunner().invoke(main, ["score", *arguments.split()])


@pytest.mark.slow
def test_the_papers_human_row_without_a_database(site):
    labels = shared("hospital/dev_cn.json")
    result = site.json("score", labels, "--tokenizer", "given", "--metrics", "bleu")
    assert result["clips"] == 371
    assert result["human"] == pytest.approx(
        {"bleu_1": 0.3693, "bleu_2": 0.2008, "bleu_3": 0.1219, "bleu_4": 0.0877}, abs=5e-5
    )
    assert not list(site.home.glob("*.sqlite*"))


def test_candidates_choose_their_split_and_every_omission_is_counted(score, tmp_path):
    done = score("labels.csv --candidates mine.csv --train labels.csv --per-clip out.csv --json")
    result = json.loads(done.stdout)
    assert (result["clips"], result["left_out"], result["empty"]) == (2, 1, 1)
    assert result["deaf"]["caption"] == "a dog growls"
    assert "mine.csv, row 3: the caption is empty" in done.stderr
    with (tmp_path / "out.csv").open(encoding="utf-8-sig") as stream:
        a, b = csv.DictReader(stream)
    assert (a["file_name"], float(b["bleu_1"])) == ("a.wav", 0)
    assert result["candidates"]["bleu_1"] == pytest.approx(float(a["bleu_1"]) / 2)


def test_an_undefined_score_is_null_with_its_reason(score):
    result = json.loads(score("labels.csv --split train --json").stdout)
    assert (result["human"]["rouge_l"], result["human"]["cider_d"]) == (1, None)
    assert "at least two clips" in result["undefined"]["cider_d"]


def test_people_get_a_table_and_a_verdict(score):
    output = score("labels.csv --candidates mine.csv --metrics BLEU,rouge-l").stdout
    assert "bleu+rouge_l|protocol:paper" in output
    assert "mine is not shown to listen" in output


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        ("labels.csv --metrics wer", "Choose from bleu"),
        ("labels.csv --table out.pdf", "must end in .tex, .md or .csv"),
        ("labels.csv --table out.csv --per-clip out.csv", "overwrite"),
        ("labels.csv --candidates mine.csv --candidates ./mine.csv", "given twice"),
        ("labels.csv --split test", "Its splits: dev, train"),
        ("labels.csv --candidates labels.csv", "Row 3 gives a.wav a second caption"),
        ("mine.csv --candidates missing.csv", "does not exist"),
        ("labels.csv --per-clip labels.csv", "overwrite an input"),
        ("two.csv", "has captions in en, zh"),
    ],
)
def test_bad_input_names_its_cause(score, tmp_path, arguments, cause):
    (tmp_path / "two.csv").write_text("file_name,language,caption\na,en,dog\na,zh,狗\n", "utf-8")
    done = score(arguments)
    assert done.exit_code != 0
    assert cause in done.stderr


def write_systems(folder):
    """Generated: two systems that are right on different clips, and one that is never right."""
    rows = [(f"{clip}.wav", each.text) for clip, own in SOUNDS.items() for each in own]
    (folder / "sounds.csv").write_text(csv_text(["file_name", "caption"], rows))
    for name, wrong in {"good": [0], "as_good": [1, 2], "bad": range(18)}.items():
        rows = [
            (number, f"{clip}.wav", "noise" if number in wrong else f"a {clip}", 0.5, number % 3)
            for number, clip in enumerate(SOUNDS)
        ]
        header = ["id", "file_name", "caption_predicted", "CLAP", "errors ↓"]
        rows = [
            (*row[:3], row[3] - 0.2 * (name == "bad"), row[4] + (name == "good")) for row in rows
        ]
        (folder / f"{name}.csv").write_text(csv_text(header, rows), "utf-8")
    return "sounds.csv --candidates as_good.csv --candidates good.csv --candidates bad.csv"


@pytest.mark.slow
def test_bold_goes_to_the_best_and_to_all_that_are_not_clearly_worse(score, tmp_path):
    done = score(f"{write_systems(tmp_path)} --table t.md --percent --no-intervals --json")
    result = json.loads(done.stdout)
    assert list(result["systems"]) == ["as_good", "good", "bad"]
    assert result["candidates"] == result["systems"]["as_good"]
    header, _, *lines = (tmp_path / "t.md").read_text("utf-8").split("\n\n")[0].splitlines()
    table = {
        cells[1]: dict(zip(header.split("| "), cells, strict=True))
        for cells in (line.split("| ") for line in lines)
    }
    bold = {
        column: [name.strip() for name, row in table.items() if row[f"{column} "].startswith("**")]
        for column in ("CIDEr-D", "CLAP", "errors ↓")
    }
    assert bold == {
        "CIDEr-D": ["good", "as_good"],
        "CLAP": ["good", "as_good"],
        "errors ↓": ["as_good", "bad"],
    }
    assert table["good "]["BLEU-1 "].startswith(f"**{result['systems']['good']['bleu_1']:.1%}"[:-1])
    assert table["bad "]["BLEU-1 "] == "0.0† "
    assert table["References "]["CLAP "] == "– "  # Not "Human", as a system has copied them.


@pytest.mark.slow
def test_another_tools_scores_get_intervals_and_tests(score, tmp_path):
    done = score(f"{write_systems(tmp_path)} --per-clip each.csv --table t.tex --json")
    result = json.loads(done.stdout)
    assert result["systems"]["bad"]["CLAP"] == pytest.approx(0.3)
    assert "id" not in result["candidates"]
    low, high = result["ci95"]["candidates"]["errors ↓"]
    assert low < 1 < high
    tests = {(c["a"], c["b"]): c["p"] for c in result["comparisons"] if c["metric"] == "CLAP"}
    assert tests.pop(("candidates", "system:good")) == 1
    assert len(tests) == 2
    assert max(tests.values()) < 0.01
    with (tmp_path / "each.csv").open(encoding="utf-8-sig") as stream:
        rows = list(csv.DictReader(stream))
    assert (len(rows), rows[-1]["system"], rows[-1]["CLAP"]) == (54, "bad", "0.3")
    caption = (tmp_path / "t.tex").read_text("utf-8")
    assert r"cider\_d\textbar{}protocol:paper" in caption
    assert "shuffled &" not in caption and "--preset" not in caption


def test_a_score_that_is_missing_is_left_out_and_reported(score, tmp_path):
    rows = "file_name;caption_predicted;cider_d\na.wav;a dog;0,25\nb.wav;a bell;n/a\n"
    (tmp_path / "mine.csv").write_text(rows)
    done = score("labels.csv --candidates mine.csv --json")
    assert json.loads(done.stdout)["candidates"]["cider_d (given)"] == 0.25
    assert "row 3: there is no number under cider_d" in done.stderr


def test_single_references_are_scored_by_coco_and_a_source_groups_the_clips(score, tmp_path):
    rows = [f"{n}.wav,{clip},tape{n // 3}.wav\n" for n, clip in enumerate(SOUNDS)]
    (tmp_path / "one.csv").write_text("".join(["file_name,caption,source\n", *rows]))
    (tmp_path / "mine.csv").write_text("file_name,caption_predicted\n0.wav,a dog\n")
    done = score("one.csv --candidates mine.csv --json")
    result = json.loads(done.stdout)
    assert "protocol:coco" in result["signature"] and "the coco protocol is used" in done.stderr
    assert (result["clips"], result["recordings"]) == (18, 6)
    assert "coco protocol works with one" in score("one.csv --protocol paper").stderr


@pytest.mark.slow
def test_one_file_may_hold_several_systems_and_where_chooses_rows(score, tmp_path):
    captions = {"good": ["a dog barks", "a bell rings"], "bad": ["rain", "wind"]}
    rows = [
        (name, *row)
        for name, own in captions.items()
        for row in zip(["a.wav", "b.wav"], own, strict=True)
    ]
    (tmp_path / "all.csv").write_text(csv_text(["system", "file_name", "caption_predicted"], rows))

    def systems(more=""):
        return json.loads(score(f"labels.csv --candidates all.csv --json {more}").stdout)["systems"]

    both = systems()
    assert (both["good"]["bleu_1"] > 0.5, both["bad"]["bleu_1"]) == (True, 0)
    assert list(systems("--where system=bad").values()) == [both["bad"]]
    assert list(systems("--candidates mine.csv")) == ["all: good", "all: bad", "mine"]
    assert json.loads(score("labels.csv --where split=train --json").stdout)["clips"] == 1
    assert "no typo column" in score("labels.csv --where typo=1").stderr
