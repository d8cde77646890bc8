"""Measures a recording's loudness by ITU-R BS.1770, in constant memory."""

import math
from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from earmark.audio.decoding import Samples, chunks

TARGET_LUFS = -23.0  # EBU R 128.
SILENCE_LUFS = -70.0  # The standard's absolute gate.
MAX_GAIN_DB = 40.0
CEILING = 0.98

# The standard's two filters at 48 kHz, as numerator and denominator: the head, then a high-pass.
_K_WEIGHTING = (
    ((1.53512486, -2.69169619, 1.19839281), (1, -1.69065929, 0.73248077)),
    ((1, -2, 1), (1, -1.99004745, 0.99007225)),
)
_STEPS_PER_SECOND = 10
_PEAKS_PER_STEP = 10


@dataclass(frozen=True)
class Loudness:
    seconds: float
    lufs: float | None  # None if nothing passes the gate.
    peaks: NDArray[np.float32]  # The highest sample of every hundredth of a second.

    @property
    def gain(self) -> float:
        """The factor that brings it to the target, or as near as it gets without clipping."""
        if self.lufs is None:
            return 1.0
        wanted = 10 ** (min(TARGET_LUFS - self.lufs, MAX_GAIN_DB) / 20)
        return min(wanted, CEILING / float(self.peaks.max()))


def measure(blocks: Iterator[Samples], rate: int) -> Loudness:
    """The loudness of a sound. K-weighting is applied by FFT per 100 ms, so SciPy is not needed."""
    step = rate // (_STEPS_PER_SECOND * _PEAKS_PER_STEP) * _PEAKS_PER_STEP
    weights = _power_weights(step, rate)
    count, powers, peaks = 0, [np.zeros(0)], [np.zeros(0, np.float32)]
    for chunk in chunks(blocks, 100 * step):
        count += chunk.shape[1]
        padded = np.pad(chunk, ((0, 0), (0, -chunk.shape[1] % step)))
        steps = padded.reshape(len(padded), -1, step)
        # Browsers play one channel through both speakers, so it counts as two.
        powers.append(2 * (np.abs(np.fft.rfft(steps)) ** 2 * weights).sum(axis=2).mean(axis=0))
        peaks.append(np.abs(padded).max(axis=0).reshape(-1, step // _PEAKS_PER_STEP).max(axis=1))
    unpadded_peaks = np.concatenate(peaks)[: math.ceil(count * _PEAKS_PER_STEP / step)]
    return Loudness(count / rate, _gated(np.concatenate(powers)) if count else None, unpadded_peaks)


def _power_weights(step: int, rate: int) -> NDArray[np.float64]:
    delay = np.exp(-2j * np.pi * np.fft.rfftfreq(step, 1 / rate) / 48_000)
    response = np.prod(
        [np.polyval(b[::-1], delay) / np.polyval(a[::-1], delay) for b, a in _K_WEIGHTING], axis=0
    )
    return 2 * np.abs(response) ** 2 / step**2


def _gated(step_powers: NDArray[np.float64]) -> float | None:
    """Integrated loudness in LUFS: the mean of the 400 ms blocks that pass both gates."""
    width = min(4, len(step_powers))
    powers = np.convolve(step_powers, np.ones(width) / width, mode="valid")
    audible = powers[powers > 10 ** ((SILENCE_LUFS + 0.691) / 10)]
    if not len(audible):
        return None
    return -0.691 + 10 * math.log10(audible[audible > audible.mean() / 10].mean())
