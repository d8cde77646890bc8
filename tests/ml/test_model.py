import json
import shutil

import numpy as np
import pytest
import soundfile

import earmark
from earmark.audio.sounds import Sound
from earmark.errors import InputError
from earmark.files.cues import Cue
from earmark.files.licences import Terms
from earmark.runtime.installation import VERSION
from ml.captioner import TrainedCaptioner
from ml.features.cache import FeatureCache
from ml.features.encoders import fetch_encoder
from ml.manifest import CardScore, Provenance, model_card
from ml.model import load_model, save_model
from ml.training.recipe import Recipe
from ml.training.trainer import Trainer
from tests.earmark.audio.containers import write_film
from tests.ml import sounds

PROVENANCE = Provenance(
    "attention", "tiny", "en", "word", 0, 4, 4, 4, 9, 18, 0, "d1ge57", "train", "CPU", "float32"
)


@pytest.fixture(scope="module")
def saved(tmp_path_factory):
    """A trained model whose encoder no longer exists anywhere else."""
    folder = tmp_path_factory.mktemp("saved")
    encoder = sounds.tiny_encoder(folder / "encoder")
    cache = FeatureCache(fetch_encoder(encoder))
    examples = sounds.examples(folder, 9, seconds=1)
    trainer = Trainer(Recipe.of(features=encoder, epochs=10), examples, cache)
    while not trainer.finished:
        trainer.train_epoch()
    save_model(trainer.model(), PROVENANCE, folder / "model")
    shutil.rmtree(encoder)
    return folder / "model"


def test_a_saved_model_captions_a_file(saved, tmp_path):
    path = sounds.write_sound(tmp_path / "new.flac", "hum", 1, seed=50)
    assert earmark.load_model(saved).cues(path, None) == [Cue(0, 1, "a low hum")]


def test_windows_get_their_own_captions_and_a_stub_joins_the_last(saved, tmp_path):
    parts = [sounds.samples("whistle", 1), sounds.samples("hiss", 1.25)]
    soundfile.write(tmp_path / "long.wav", np.concatenate(parts), sounds.RATE)
    assert earmark.load_model(saved).cues(tmp_path / "long.wav", 1) == [
        Cue(0, 1, "someone whistles loudly"),
        Cue(1, 2.25, "steam hisses"),
    ]


@pytest.mark.parametrize("seconds", [0, 601, float("nan")])
def test_an_impossible_window_is_refused(saved, seconds):
    with pytest.raises(InputError, match="from 1 to 600"):
        earmark.load_model(saved).cues(saved.parent / "hum0.wav", seconds)


@pytest.mark.parametrize(
    ("change", "cause"),
    [
        ({"format": 2}, "newer release"),
        ({"vocabulary": ["one"]}, "damaged.*size mismatch"),
        ({"vocabulary": [1] * 8}, "damaged.*not text"),
        ({"vocabulary": ["\0"] * 8}, "damaged.*null character"),
        ({"features": {"name": "lms128"}}, "damaged.*size"),
        ({"provenance": {}}, "damaged"),
        ({"features": {"name": "somewhere/else"}}, "damaged.*somewhere/else"),
        ({"dimensions": {"features": 10**12}}, "damaged"),
    ],
)
def test_a_changed_manifest_is_refused_with_the_cause(saved, tmp_path, change, cause):
    manifest = shutil.copytree(saved, tmp_path / "copy") / "model.json"
    manifest.write_text(json.dumps(json.loads(manifest.read_text()) | change))
    with pytest.raises(InputError, match=cause):
        load_model(manifest.parent)


@pytest.mark.parametrize("name", ["model.json", "model.safetensors", "encoder.safetensors"])
def test_a_file_that_was_cut_short_is_refused(saved, tmp_path, name):
    file = shutil.copytree(saved, tmp_path / "copy") / name
    file.write_bytes(file.read_bytes()[:-20])
    with pytest.raises(InputError, match="damaged"):
        load_model(file.parent)


def test_another_folder_is_not_a_model(tmp_path):
    with pytest.raises(InputError, match="not an Earmark model"):
        load_model(tmp_path)


def test_the_card_gives_digest_settings_and_scores():
    card = model_card(PROVENANCE, [CardScore("BLEU-4", 0.08765, "dev", "paper|word")])
    assert "| Data digest | d1ge57 |" in card
    assert "| Seed | 0 |" in card
    assert r"| BLEU-4 | 0.0877 | dev | paper\|word |" in card
    assert "license: unknown" in card
    assert f"note = {{Trained with Earmark {VERSION}}}" in card


def test_the_card_gives_the_publishers_terms_as_text():
    card = model_card(PROVENANCE, terms=Terms("cc-by-4.0", "@misc{a,\r```\r\n# b}"))
    assert "license: cc-by-4.0" in card
    assert "Licence of the trained weights: CC BY 4.0." in card
    assert "## Citation\n\n    @misc{a,\n    ```\n    # b}\n" in card


def test_cues_begin_where_a_films_sound_does(saved, tmp_path):
    film = write_film(tmp_path / "late.mkv", seconds=10, sound_from=8)
    for window, times in [(None, [(8, 10)]), (1, [(8, 9), (9, 10)])]:
        cues = earmark.load_model(saved).cues(film, window)
        assert [(round(cue.start, 1), round(cue.end, 1)) for cue in cues] == times


def test_an_unreadable_sound_does_not_shift_the_captions_of_its_batch(saved, tmp_path):
    (tmp_path / "bad.wav").write_text("No sound.")
    paths = [sounds.write_sound(tmp_path / f"{kind}.wav", kind, 1, 50) for kind in ("hum", "hiss")]
    given = map(Sound.from_file, [paths[0], tmp_path / "bad.wav", paths[1]])
    answers = TrainedCaptioner.from_folder(saved).replies(given)
    assert {sound.name: (answer.text, bool(answer.error)) for sound, answer in answers} == {
        "hum.wav": ("a low hum", False),
        "bad.wav": ("", True),
        "hiss.wav": ("steam hisses", False),
    }
