import numpy as np
import pytest
import soundfile

from earmark.audio.decoding import read_windows
from tests.earmark.audio.containers import RATE, write_tracks

TONE = 0.4 * np.sin(np.arange(RATE) / 5)


def decoded(path):
    return np.concatenate(list(read_windows(path, RATE, 10)))


@pytest.mark.parametrize(("right", "level"), [(1, 1), (0, 0.5), (-1, 1), (-0.8, 0.9)])
def test_inverted_channels_do_not_cancel(tmp_path, right, level):
    soundfile.write(tmp_path / "a.wav", np.column_stack([TONE, right * TONE]), RATE)
    assert decoded(tmp_path / "a.wav") == pytest.approx(level * TONE, abs=1e-3)


@pytest.mark.parametrize("default", [0, 1])
def test_the_default_track_is_the_one_decoded(tmp_path, default):
    samples = decoded(write_tracks(tmp_path / "a.mka", [300, 900], default))
    assert np.abs(np.fft.rfft(samples)).argmax() == [300, 900][default]
