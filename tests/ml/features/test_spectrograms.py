import librosa
import numpy as np
import pytest

from ml.features.spectrograms import RATE, SPECTROGRAMS, Filterbank, LogMel
from tests.listening import read_mono
from tests.shared import shared


@pytest.fixture(params=["generated", "recorded"])
def sound(request):
    if request.param == "recorded":
        return read_mono(shared("esc10/baby/1-187207-A.ogg"), RATE)[:RATE]
    time = np.arange(RATE) / RATE
    noise = np.random.default_rng(0).normal(0, 0.05, RATE)
    return (0.5 * np.sin(2 * np.pi * 3000 * time**2) + noise).astype(np.float32)


def kaldi_filterbank(sound):
    """compute-fbank-feats, step by step as Kaldi's documentation describes it."""
    frames = np.lib.stride_tricks.sliding_window_view(sound * 32768.0, 1102)[::441].astype(float)
    frames = frames - frames.mean(1, keepdims=True)
    frames = frames - 0.97 * np.concatenate([frames[:, :1], frames[:, :-1]], axis=1)
    power = np.abs(np.fft.rfft(frames * np.hamming(1102), 2048)) ** 2

    def mel(hertz):
        return 1127 * np.log1p(hertz / 700)

    edges = np.linspace(mel(64), mel(3800), 66)
    distance = np.abs(mel(np.fft.rfftfreq(2048, 1 / RATE))[:, None] - edges[1:-1])
    return np.log(power @ np.maximum(0, 1 - distance / (edges[1] - edges[0])))


@pytest.mark.slow  # librosa compiles its spectrogram at first use.
def test_lms128_is_librosas_log_mel_spectrogram(sound):
    power = librosa.feature.melspectrogram(
        y=sound,
        sr=RATE,
        n_fft=2048,
        win_length=round(0.04 * RATE),
        hop_length=round(0.02 * RATE),
        n_mels=128,
        fmin=12,
        fmax=8000,
        htk=True,
    )
    # Bands 100 dB below the loudest show the rounding of a float32 transform.
    np.testing.assert_allclose(LogMel().extract(sound), np.log(power.T), rtol=1e-3, atol=1e-3)


def test_fbank64_is_kaldis_filterbank(sound):
    np.testing.assert_allclose(Filterbank().extract(sound), kaldi_filterbank(sound), atol=5e-3)


@pytest.mark.parametrize("name", SPECTROGRAMS)
def test_a_moment_of_digital_silence_gives_a_finite_frame(name):
    frames = SPECTROGRAMS[name]().of_samples(np.zeros(5, np.float32))
    assert len(frames) == 1
    assert frames.isfinite().all()
