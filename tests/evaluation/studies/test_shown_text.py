import json
import random
from collections import defaultdict

import pytest
import regex

from earmark.text.tokens import join_words, words
from evaluation.studies.shown_text import MARKS, plain, shared_marks, split_into_words
from tests.shared import shared


@pytest.mark.parametrize(
    ("text", "shown"),
    [
        ("It's high-pitched, at 2.5 kHz.", "it's high-pitched at 2.5 khz"),
        ("A dog barks. Birds sing!", "a dog barks\nbirds sing"),
        ("Rain falls;then... (a door)", "rain falls\nthen\na door"),
        ("医生说话。病人咳嗽！", "医生说话\n病人咳嗽"),
        ("医生说话，脚步声。", "医生说话 脚步声"),
        ("医生 说话 脚步声", "医生说话脚步声"),
        ("?!", ""),
    ],
)
def test_hiding_punctuation_keeps_words_whole_and_sentences_apart(text, shown):
    assert plain(text, MARKS) == shown


@pytest.mark.parametrize(
    "text",
    [
        "医生说话，脚步声。病人咳嗽！",
        "病房里有ＣＴ机声～，有2个人",
        "It’s high-pitched. A + B, then rain",
    ],
)
def test_without_marks_a_persons_caption_looks_like_a_models(text):
    assert plain(text, []) == plain(join_words(words(text)), [])


@pytest.mark.parametrize(
    ("model", "person", "marks"),
    [
        ("医生说话脚步声", "医生说话，脚步声。", []),
        ("有人咳嗽，门响了。", "医生说话，脚步声。", ["spaces"]),
        ("有人咳嗽。门响了。", "医生说话，脚步声。", ["spaces"]),
        ("A dog barks. Rain falls.", "A low-pitched hum. A door shuts.", ["lines"]),
        ("A dog barks. Rain falls. It stops.", "A hum. A door shuts.", []),
    ],
)
def test_a_mark_is_shown_only_if_every_source_uses_it_about_as_often(model, person, marks):
    assert shared_marks([[model], [person]]) == marks


def chance_of_finding(sheets, marks):
    """How often the best rule "take the caption with most, or fewest, of X" finds the first."""
    shown = [[plain(text, marks) for text in sheet] for sheet in sheets]
    rates = []
    for pattern in [" ", r"\n", r"\s", r"\p{Lu}", r"[\p{P}\p{S}]"]:
        counts = [[len(regex.findall(pattern, text)) for text in sheet] for sheet in shown]
        for pick in (min, max):
            found = sum((each[0] == pick(each)) / each.count(pick(each)) for each in counts)
            rates.append(found / len(sheets))
    return max(rates)


@pytest.mark.slow
def test_no_mark_gives_away_a_models_caption_among_the_hospital_captions():
    """The model's captions are training captions, written as a model trained here writes them."""
    dev, train = (
        json.loads(shared(f"hospital/{split}_cn.json").read_text("utf-8"))
        for split in ("dev", "train")
    )
    by_clip = defaultdict(list)
    for row, clip in dev["filename"].items():
        by_clip[clip].append(dev["caption"][row])
    people = [texts for texts in by_clip.values() if len(texts) == 3]
    learnt = random.Random(0).sample(list(train["caption"].values()), len(people))
    model = [join_words(words(text)) for text in learnt]
    sheets = [[own, *others] for own, others in zip(model, people, strict=True)]
    marks = shared_marks([model, list(dev["caption"].values())])
    assert chance_of_finding(sheets, MARKS) > 0.7
    assert chance_of_finding(sheets, marks) == pytest.approx(1 / 4, abs=0.005)


@pytest.mark.parametrize(
    ("text", "words"),
    [
        ("“It's high-pitched,” at 2.5 kHz.", ["“It's ", "high-pitched,” ", "at ", "2.5 ", "kHz."]),
        ("医生和病人说话，CT检查。", ["医生", "和", "病人", "说话，", "CT", "检查。"]),
        ("あめ", ["あ", "め"]),
        ("…", []),
    ],
)
def test_words_keep_what_follows_them(text, words):
    assert split_into_words(text) == words
