"""The sounds of the headphone check by Huggins pitch (Milne et al. 2021, Behav Res Methods 53).

White noise that is the same in both ears, except that a narrow band has the opposite phase in one,
is heard with a faint tone in it. Each channel alone is plain noise, and loudspeakers mix the two.
"""

import io
import wave

import numpy as np

RATE = 44_100
INTERVALS = 3
INTERVAL_SECONDS = 1
GAP_SECONDS = 0.5
CENTRE_HZ = 600
HALF_BANDWIDTH = 0.06  # As a share of the centre frequency.
RMS = 0.05  # In each ear about as loud as a clip, which plays at −23 LUFS.


def trial_wav(seed: int, target: int) -> bytes:
    """Three intervals of noise. The one numbered `target`, counting from 1, has the pitch."""
    rng = np.random.default_rng(seed)
    gap = np.zeros((round(GAP_SECONDS * RATE), 2))
    parts = []
    for number in range(1, INTERVALS + 1):
        left = _noise(rng, INTERVAL_SECONDS)
        right = _invert_band(left) if number == target else left
        parts += [gap, np.column_stack([left, right])]
    return _wav(np.concatenate(parts))  # It starts with a gap: wireless headphones wake up late.


def calibration_wav() -> bytes:
    """Noise at the trials' level, for setting the volume."""
    noise = _noise(np.random.default_rng(0), seconds=4)
    return _wav(np.column_stack([noise, noise]))


def _noise(rng: np.random.Generator, seconds: int) -> np.ndarray:
    samples = rng.standard_normal(seconds * RATE)
    return samples * RMS / np.sqrt(np.mean(samples**2))


def _invert_band(samples: np.ndarray) -> np.ndarray:
    """Shifts the phase of the band around the centre frequency by 180°."""
    spectrum = np.fft.rfft(samples)
    hertz = np.arange(len(spectrum)) * RATE / len(samples)
    spectrum[abs(hertz - CENTRE_HZ) <= CENTRE_HZ * HALF_BANDWIDTH] *= -1
    return np.fft.irfft(spectrum, len(samples))


def _wav(stereo: np.ndarray) -> bytes:
    """Uncompressed, since lossy codecs do not keep the phase between channels."""
    content = io.BytesIO()
    with wave.open(content, "wb") as file:
        file.setparams((2, 2, RATE, 0, "NONE", ""))
        file.writeframes(np.rint(stereo * 32767).astype("<i2").tobytes())
    return content.getvalue()
