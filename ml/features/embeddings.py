"""One vector for each clip, from an encoder or its spectrogram, and a varied choice among them."""

import functools
import hashlib
import json
from collections.abc import Callable, Sequence
from pathlib import Path

import numpy as np

from earmark.audio.sounds import Sound
from earmark.progress import Progress, no_progress
from earmark.runtime.folders import cache_file, cache_folder

SPECTROGRAM = "spectrogram"  # The embedding that needs neither torch nor a download.

_RATE, _FRAME, _SHIFT, _BANDS = 16_000, 512, 256, 40
_WINDOW_SECONDS = 30
_FLOOR = 1e-4  # 40 dB below the loudest band, so that quiet noise and codecs do not count.
_VERSION = 1  # Raise it with any change to the vectors.

# Of the root mean square distance from the mean. Nearer points are near-duplicates.
NEAR_DUPLICATE = 0.15


def embed(sounds: Sequence[Sound], source: str, progress: Progress = no_progress) -> np.ndarray:
    """A row for each sound. `source` is `SPECTROGRAM`, or an encoder's name or folder."""
    vector_of, settings = (_spectrogram_of, source) if source == SPECTROGRAM else _encoder(source)
    key = hashlib.sha256(json.dumps([_VERSION, settings], sort_keys=True).encode()).hexdigest()
    folder = cache_folder(f"embeddings/{key[:16]}")
    vectors = []
    for done, sound in enumerate(sounds):
        progress("Computing features", done, len(sounds))
        vectors.append(_cached(folder / f"{sound.content_hash}.npy", sound, vector_of))
    points = np.stack(vectors)
    if source == SPECTROGRAM:  # Its statistics differ in scale.
        points /= points.std(axis=0) + 1e-2
    return points


def _cached(path: Path, sound: Sound, vector_of: Callable[[Sound], np.ndarray]) -> np.ndarray:
    try:
        return np.load(path)
    except (FileNotFoundError, EOFError, ValueError):
        vector = vector_of(sound).astype(np.float32)
    with cache_file(path) as file:
        np.save(file, vector)
    return vector


@functools.cache
def _encoder(source: str) -> tuple[Callable[[Sound], np.ndarray], object]:
    from ml.features.encoders import fetch_encoder  # The light install has no torch.

    encoder = fetch_encoder(source)

    def mean_state(sound: Sound) -> np.ndarray:
        means, _deviations, _maxima = encoder.of_sound(sound).float().chunk(3, dim=1)
        return means.mean(0).numpy()

    return mean_state, encoder.settings


def _spectrogram_of(sound: Sound) -> np.ndarray:
    """Each mel band's mean, deviation, maximum and mean change, whatever the loudness."""
    from earmark.audio.decoding import read_windows  # Keeps FFmpeg out of the web process.

    with sound.fetch() as path:
        windows = read_windows(path, _RATE, _WINDOW_SECONDS, sound.name)
        power = np.concatenate(list(map(_mel_power, windows)))
    levels = np.log(power / (power.max() or 1) + _FLOOR)
    changes = np.abs(np.diff(levels, axis=0))
    return np.concatenate([levels.mean(0), levels.std(0), levels.max(0), changes.mean(0)])


def _mel_power(samples: np.ndarray) -> np.ndarray:
    padded = np.pad(samples, (0, max(0, _FRAME + _SHIFT - len(samples))))
    frames = np.lib.stride_tricks.sliding_window_view(padded, _FRAME)[::_SHIFT]
    mels = np.log1p(np.fft.rfftfreq(_FRAME, 1 / _RATE) / 700)
    centres, width = np.linspace(0, mels[-1], _BANDS + 2, retstep=True)
    filters = np.maximum(0, 1 - np.abs(mels[:, None] - centres[1:-1]) / width)
    return np.abs(np.fft.rfft(frames * np.hanning(_FRAME))) ** 2 @ filters


def farthest_first(points: np.ndarray, count: int, taken: int = 0) -> list[int]:
    """The indexes of up to `count` points, each the farthest from all that came before it.

    The first `taken` points count as chosen already, and are not returned. It stops early when
    only near-duplicates are left.
    """
    points = points - points.mean(axis=0)
    norms = np.einsum("ij,ij->i", points, points)
    least = NEAR_DUPLICATE**2 * norms.mean()
    nearest = np.full(len(points), np.inf)  # Squared distances to the nearest chosen point.

    def take(index: int) -> None:
        np.minimum(nearest, norms + norms[index] - 2 * (points @ points[index]), out=nearest)
        nearest[index] = -np.inf

    for index in range(taken):
        take(index)
    chosen: list[int] = []
    while len(chosen) < count and nearest.max() > least:
        # With nothing to be far from, it starts at the most typical point.
        chosen.append(int(nearest.argmax() if chosen or taken else norms.argmin()))
        take(chosen[-1])
    return chosen
