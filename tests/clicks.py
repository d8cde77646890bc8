"""Generated sound whose every onset and end is known."""

import numpy as np

from earmark.audio.decoding import write_wav

CLICK_SECONDS = 0.012


def write_clicks(path, seconds, clicks=(), tones=(), *, rate=16_000, noise=0.001):
    """Clicks at the times in `clicks`, and a tone over each (start, end) of `tones`."""
    random = np.random.default_rng(0)
    samples = np.resize(random.normal(0, noise, 7 * rate).astype(np.float32), round(seconds * rate))
    for time in clicks:
        burst = samples[round(time * rate) :][: round(CLICK_SECONDS * rate)]
        burst += 0.6 * random.choice([-1, 1], len(burst))
    for number, (start, end) in enumerate(tones):
        tone = samples[round(start * rate) : round(end * rate)]
        tone += 0.2 * np.sin(2 * np.pi * 440 * (1.5 + number % 7) * np.arange(len(tone)) / rate)
    with path.open("wb") as file:
        write_wav(file, [samples[None]], rate)
    return path
