import csv
import json

import pytest
from click.testing import CliRunner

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
    assert "mine.csv, row 3 has an empty caption" in done.stderr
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
    assert "mine.csv is not shown to listen" in output


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        ("labels.csv --metrics spice", "Choose from bleu"),
        ("labels.csv --split test", "Its splits: dev, train"),
        ("labels.csv --candidates labels.csv", "row 3 gives a.wav a second caption"),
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
