from dataclasses import replace

import pytest
import torch

from earmark.audio.sounds import Sound
from earmark.errors import InputError
from ml.features.cache import FeatureCache
from ml.features.spectrograms import Filterbank, LogMel
from tests.ml.sounds import write_sound


@pytest.fixture
def sound(tmp_path, monkeypatch):
    monkeypatch.setenv("EARMARK_HOME", str(tmp_path))
    return Sound.from_file(write_sound(tmp_path / "hum.wav", "hum"))


def test_the_same_content_is_not_fetched_again_under_another_name(sound):
    FeatureCache(LogMel()).fill([sound])
    again = replace(sound, name="copy.wav", fetch=lambda: pytest.fail("fetched twice"))
    cache = FeatureCache(LogMel())
    cache.fill([again])
    assert cache.read(again).shape == (16, 128)


def test_other_settings_have_their_own_entries(sound):
    FeatureCache(LogMel()).fill([sound])
    assert FeatureCache(Filterbank()).read(sound).shape[1] == 64


@pytest.mark.parametrize("kept", [0, 200])
def test_an_entry_that_was_cut_short_is_made_again(sound, kept):
    cache = FeatureCache(LogMel())
    whole = cache.read(sound)
    (entry,) = cache.folder.glob("*/*.npy")
    entry.write_bytes(entry.read_bytes()[:kept])
    assert torch.equal(cache.read(sound), whole)


def test_an_unreadable_file_is_named(sound, tmp_path):
    (tmp_path / "notes.wav").write_text("not audio")
    with pytest.raises(InputError, match=r"notes\.wav cannot be read"):
        FeatureCache(LogMel()).fill([sound, Sound.from_file(tmp_path / "notes.wav")])
