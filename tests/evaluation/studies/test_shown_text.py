import json
import random
from collections import defaultdict

import numpy as np
import pytest
import regex
import soundfile

from earmark.audio.sounds import Sound
from earmark.text.tokens import join_words, words
from evaluation.studies.shown_text import MARKS, plain, shared_marks, split_into_words
from ml.features.cache import FeatureCache
from ml.features.spectrograms import LogMel
from ml.training.examples import CaptionedSound
from ml.training.recipe import Recipe
from ml.training.trainer import Trainer
from tests.ml.sounds import RATE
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


def hospital_captions(split):
    """Each clip's captions."""
    table = json.loads(shared(f"hospital/{split}_cn.json").read_text("utf-8"))
    by_clip = defaultdict(list)
    for row, clip in table["filename"].items():
        by_clip[clip].append(table["caption"][row])
    return list(by_clip.values())


def captions_by_a_gru(texts, count, folder):
    """Trains a GRU on the texts, and captions other sounds. The hospital's audio is not published
    with its captions, so the sounds are generated chords."""
    chance, seconds = np.random.default_rng(0), np.arange(RATE // 5) / RATE
    paths = [folder / f"{number}.wav" for number in range(len(texts) + count)]
    for path in paths:
        chord = np.sin(2 * np.pi * np.outer(chance.uniform(100, 7000, 6), seconds)).mean(axis=0)
        soundfile.write(path, chord, RATE)
    sounds = [Sound.from_file(path) for path in paths]
    examples = [
        CaptionedSound(sound, [words(text)]) for sound, text in zip(sounds, texts, strict=False)
    ]
    trainer = Trainer(Recipe.of("gru", epochs=30), examples, FeatureCache(LogMel()))
    while not trainer.finished:
        trainer.train_epoch()
    features = map(trainer.cache.read, sounds[len(texts) :])
    return [join_words(tokens) for tokens in trainer.model(latest=True).generate(features)]


@pytest.mark.slow
def test_no_mark_gives_away_a_grus_caption_among_the_hospital_captions(tmp_path):
    people = [texts for texts in hospital_captions("dev") if len(texts) == 3]
    learnt = [texts[0] for texts in random.Random(0).sample(hospital_captions("train"), 60)]
    model = captions_by_a_gru(learnt, len(people), tmp_path)
    assert len(set(model)) > 30
    sheets = [[own, *others] for own, others in zip(model, people, strict=True)]
    marks = shared_marks([model, [text for texts in people for text in texts]])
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
