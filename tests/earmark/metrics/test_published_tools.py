"""The `ptb` tokenizer, METEOR and SPICE against the COCO caption tools, which need Java."""

import json
import os
import shutil
import sys

import pytest
from pycocoevalcap.bleu.bleu import Bleu
from pycocoevalcap.cider.cider import Cider
from pycocoevalcap.meteor.meteor import Meteor
from pycocoevalcap.rouge.rouge import Rouge
from pycocoevalcap.tokenizer.ptbtokenizer import PTBTokenizer

import earmark
from earmark.metrics import registry
from earmark.metrics.measure import Options
from earmark.scoring.comparison import compare
from earmark.scoring.results import HUMAN, system_key
from earmark.text.ptb import ptb_tokens
from tests.earmark.metrics.captions import LISTENS, REFERENCES
from tests.shared import shared

needs_java = pytest.mark.skipif(not shutil.which("java"), reason="needs Java")

AWKWARD = [
    "A man can't, won't and cannot; he's gonna say the dogs' bark (twice) isn't [loud].",
    "High-pitched, low- and mid-range and/or 1,000 beeps at 10:30 p.m., e.g. on T.V. etc. too",
    "“Stop!!” she says—it’s five o'clock...then rock'n'roll, R&B & 50% talkin' plays.Loudly",
    "**Sounds**: 3.5kHz, 5-10 of 'em w/ a '90s café hum?!",
    "a well\u2010known dog\u2011like sound \u2010 3\u20105 low\u2011 and high",
]


def stanford(texts):
    tokenized = PTBTokenizer().tokenize({n: [{"caption": text}] for n, text in enumerate(texts)})
    return [tokenized[n][0] for n in range(len(texts))]


@needs_java
def test_ptb_tokens_are_stanfords():
    assert [" ".join(ptb_tokens(text)) for text in AWKWARD] == stanford(AWKWARD)


@needs_java
@pytest.mark.slow
@pytest.mark.parametrize("name", ["brace_clotho", "brace_hallucinations", "clotho_eval"])
def test_ptb_tokens_are_stanfords_on_peoples_and_language_models_captions(name):
    texts = {
        " ".join(text.split())
        for clip in json.loads(shared(f"judgments/{name}.json").read_bytes())
        for key, value in clip.items()
        if isinstance(value, list)
        for text in (value if key == "references" else value[:2])
    }
    texts = sorted(texts)
    assert [" ".join(ptb_tokens(text)) for text in texts] == stanford(texts)


@needs_java
@pytest.mark.slow
def test_the_dcase_preset_gives_the_published_numbers_from_raw_text():
    clips = list(earmark.read_labels(shared("clotho/clotho_captions_evaluation.csv")).values())
    clips[0][0], clips[1][0] = "", clips[1][1]  # No match at all, and a complete one.
    result = earmark.score([c[0] for c in clips], [c[1:] for c in clips], preset="dcase")

    tokens = iter(stanford([text for clip in clips for text in clip]))
    tokenized = [[next(tokens) for _ in clip] for clip in clips]
    truth = {n: clip[1:] for n, clip in enumerate(tokenized)}
    guess = {n: clip[:1] for n, clip in enumerate(tokenized)}
    meteor, meteor_by_clip = Meteor().compute_score(truth, guess)
    expected = {
        **{f"bleu_{n}": v for n, v in enumerate(Bleu().compute_score(truth, guess, 0)[0], 1)},
        "rouge_l": Rouge().compute_score(truth, guess)[0],
        "cider_d": Cider().compute_score(truth, guess)[0],
        "meteor": meteor,
    }
    assert {name: result.scores[name] for name in expected} == pytest.approx(expected, abs=1e-6)
    by_clip = [result.per_clip["meteor"][str(n)] for n in truth]
    assert by_clip == pytest.approx(meteor_by_clip, abs=1e-6)
    assert "|protocol:coco|tok:ptb|meteor:1.5" in result.signature


def scored(metrics, references=REFERENCES, **options):
    return compare(references, {"mine": LISTENS}, options=Options(metrics=metrics, **options))


@pytest.fixture
def java(tmp_path, monkeypatch):
    """Puts a Python script on the PATH as `java`, and takes CoreNLP to be downloaded."""

    def install(source):
        (tmp_path / "java").write_text(f"#!{sys.executable}\n{source}")
        (tmp_path / "java").chmod(0o755)
        monkeypatch.setenv("PATH", f"{tmp_path}{os.pathsep}{os.environ['PATH']}")
        monkeypatch.setattr(registry, "coco_file", lambda name: tmp_path)

    return install


def test_what_is_missing_empties_one_column_and_says_how_to_get_it(monkeypatch, tmp_path):
    monkeypatch.setenv("PATH", str(tmp_path))
    result = scored(["bleu", "meteor"])
    assert result.columns == ["bleu_1", "bleu_2", "bleu_3", "bleu_4"]
    assert "conda install openjdk" in result.undefined["meteor"].text()
    assert (
        "only for captions in: en" in scored(["meteor"], language="de").undefined["meteor"].text()
    )


def test_chinese_gets_its_own_tokens_and_no_english_metric():
    result = earmark.score(["狗在叫", "铃响了"], [["一只狗在叫"], ["铃声响了"]], preset="dcase")
    assert "tok:word-jieba" in result.signature
    assert result.scores["bleu_1"] > 0
    assert set(result.undefined) == {"meteor", "spice", "spider", "spider_fl", "fense"}


def test_a_program_that_dies_costs_only_its_columns(java):
    java("import sys; sys.exit('Exception in thread \"main\" java.lang.OutOfMemoryError')")
    result = scored(["rouge_l", "meteor", "spider"])
    assert result.columns == ["rouge_l"]
    assert all("OutOfMemoryError" in why.text() for why in result.undefined.values())
    assert result.rows[1].scores == scored(["rouge_l"]).rows[1].scores
    assert result.signature.startswith("rouge_l|")


# SPICE's own file formats, with the share of the hypothesis's words in a reference as the score.
SPICE_STAND_IN = """
import json, sys
items = json.load(open(sys.argv[sys.argv.index("-out") - 1]))
def f(item):
    words = item["test"].split()
    return sum(word in item["refs"][0].split() for word in words) / len(words)
scores = [{"image_id": item["image_id"], "scores": {"All": {"f": f(item)}}} for item in items]
json.dump(scores[::-1], open(sys.argv[sys.argv.index("-out") + 1], "w"))
"""


def test_spider_is_the_mean_of_cider_and_spice(java):
    java(SPICE_STAND_IN)
    result = scored(["cider_d", "spice", "spider"], protocol="coco")
    spice = result.per_clip[system_key("mine")]["spice"]
    assert spice == pytest.approx([1 - 1 / len(LISTENS[clip].tokens) for clip in result.clips])
    for key in (HUMAN, system_key("mine")):
        scores = result.row(key).scores
        assert scores["spider"] == pytest.approx((scores["cider_d"] + scores["spice"]) / 2)
