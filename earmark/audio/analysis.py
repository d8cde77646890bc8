"""What a timeline shows of a recording: its waveform, its spectrogram, and where sounds start
and end."""

import math
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view
from numpy.typing import NDArray

from earmark.audio.decoding import Samples, read_windows

RATE = 24_000
STEPS_PER_SECOND = 250  # Of the waveform and the level.
COLUMNS_PER_SECOND = 100  # Of the spectrogram.
BANDS = 96

_STEP, _HOP, _WINDOW = RATE // STEPS_PER_SECOND, RATE // COLUMNS_PER_SECOND, 512
_BLOCK_SECONDS = 20
# The spectrogram's 0 and 255, in dB below full scale. They suit sound at −23 LUFS.
_DARKEST_DB, _BRIGHTEST_DB = -90, -15
_UNITS_PER_DB = 255 / (_BRIGHTEST_DB - _DARKEST_DB)
_SILENCE_DB = -80
_AUDIBLE_DB = -50
_NOISE_RISE_DB = 9  # Steady noise seldom rises by more in one band.
_ONSET_RISE_DB = 20  # Beyond that, summed over the bands.
_FALL_DB = 10  # From a sound to the quiet point after it.
_LOUD_RANGE_DB = 12  # Below the level of the recording's loud parts.
_LONGEST_PAUSE = 0.3  # Seconds, within one loud stretch.

Bytes = NDArray[np.uint8]
Floats = NDArray[np.floating]
Indices = NDArray[np.intp]


@dataclass(frozen=True)
class AudioAnalysis:
    """Times are in seconds."""

    peaks: Bytes  # For each step, the square root of its highest sample. The tallest is 255.
    spectrogram: Bytes  # (columns, mel bands), the lowest band first.
    onsets: list[float]
    quiet_points: list[float]  # Where a sound has just died away.
    loud_stretches: list[tuple[float, float]]


def analyse(path: Path) -> AudioAnalysis:
    """Reads the file once, and holds 12 kB of it for each second."""
    peaks, powers, columns = [], [], []
    for block, margined in _with_margins(read_windows(path, RATE, _BLOCK_SECONDS)):
        steps = np.pad(block, (0, -len(block) % _STEP)).reshape(-1, _STEP)
        peaks.append(np.abs(steps).max(axis=1))
        powers.append(np.square(steps).mean(axis=1))
        columns.append(_mel_columns(margined)[: math.ceil(len(block) / _HOP)])
    heights, power = np.sqrt(np.concatenate(peaks)), np.concatenate(powers)
    spectrogram = np.concatenate(columns)
    return AudioAnalysis(
        peaks=(255 * heights / max(heights.max(), 0.1)).astype(np.uint8),
        spectrogram=spectrogram,
        onsets=_seconds(_onsets(spectrogram, _decibels(power))),
        quiet_points=_seconds(_quiet_points(power)),
        loud_stretches=_loud_stretches(power),
    )


def _with_margins(blocks: Iterator[Samples]) -> Iterator[tuple[Samples, Samples]]:
    """Each block, and a copy with enough of its neighbours to centre a window on every hop."""
    margin = (_WINDOW - _HOP) // 2
    silence = np.zeros(_WINDOW, np.float32)
    before, block = silence, next(blocks)
    for after in blocks:
        yield block, np.concatenate([before[-margin:], block, after[:_WINDOW], silence])
        before, block = block, after
    yield block, np.concatenate([before[-margin:], block, silence])


def _mel_columns(samples: Samples) -> Bytes:
    window = np.hanning(_WINDOW).astype(np.float32) * 4 / _WINDOW  # A full-scale sine gives 1.
    spectra = np.abs(np.fft.rfft(sliding_window_view(samples, _WINDOW)[::_HOP] * window))
    hertz = 700 * np.expm1(np.log1p(RATE / 2 / 700) * np.arange(BANDS) / BANDS)
    bands = np.maximum.reduceat(spectra, np.rint(hertz * _WINDOW / RATE).astype(int), axis=1)
    units = (20 * np.log10(bands + 1e-9) - _DARKEST_DB) * _UNITS_PER_DB
    return units.clip(0, 255).astype(np.uint8)


def _onsets(spectrogram: Bytes, level: Floats) -> Indices:
    """Peaks of the spectral flux, each moved to the nearby step at which the level jumps most."""
    recent = np.zeros_like(spectrogram)
    for lag in range(2, 9):
        np.maximum(recent[lag:], spectrogram[:-lag], out=recent[lag:])
    margin = round(_NOISE_RISE_DB * _UNITS_PER_DB)
    usual = np.minimum(recent, 255 - margin) + margin
    flux = (np.maximum(spectrogram, usual) - usual).sum(axis=1) / _UNITS_PER_DB
    is_peak = (flux > _around(flux, -5, 0).max(axis=1)) & (flux >= _around(flux, 0, 6).max(axis=1))
    columns = np.flatnonzero(is_peak & (flux >= _ONSET_RISE_DB))
    steps = np.minimum((columns + 0.5) * _HOP // _STEP, len(level) - 1).astype(np.intp)
    jump = level - _around(level, -3, 0, _SILENCE_DB).max(axis=1)
    return np.unique(steps - 7 + _around(jump, -7, 5, -np.inf)[steps].argmax(axis=1))


def _quiet_points(power: Floats) -> Indices:
    """The steps at which the level stops falling after a sound."""
    level = _decibels(_around(power, 0, 5).mean(axis=1))
    has_settled = level <= _around(level, 0, 25, np.inf).min(axis=1) + 3
    has_fallen = level <= _around(level, -125, 0, _SILENCE_DB).max(axis=1) - _FALL_DB
    points = [0]
    for step, _ in _runs(has_settled & has_fallen):
        if level[max(points[-1], step - 125) : step].max() >= level[step] + _FALL_DB:
            points.append(step)
    return np.array(points[1:], np.intp)


def _loud_stretches(power: Floats) -> list[tuple[float, float]]:
    level = _decibels(_around(power, -12, 13).mean(axis=1))
    audible = level[level > _AUDIBLE_DB]
    if not len(audible):
        return []
    stretches: list[tuple[float, float]] = []
    runs = _runs(level > np.percentile(audible, 90) - _LOUD_RANGE_DB)
    for start, end in (runs / STEPS_PER_SECOND).tolist():
        if stretches and start - stretches[-1][1] < _LONGEST_PAUSE:
            start = stretches.pop()[0]
        stretches.append((start, end))
    return stretches


def _around(values: Floats, first: int, end: int, beyond: float = 0) -> Floats:
    """A view whose row n is `values[n + first : n + end]`, with `beyond` past either end."""
    padded = np.pad(values, (-first, end), constant_values=beyond)
    return sliding_window_view(padded, end - first)[: len(values)]


def _runs(flags: NDArray[np.bool_]) -> Indices:
    """The first index of each run of True, and the index after its last."""
    return np.flatnonzero(np.diff(flags, prepend=False, append=False)).reshape(-1, 2)


def _decibels(power: Floats) -> Floats:
    return 10 * np.log10(np.maximum(power, 10 ** (_SILENCE_DB / 10)))


def _seconds(steps: Indices) -> list[float]:
    return (steps / STEPS_PER_SECOND).tolist()
