import numpy as np

from earmark.audio.decoding import read_windows


def read_mono(path, rate, name=""):
    """The whole recording, mixed down to one channel and resampled."""
    return np.concatenate(list(read_windows(path, rate, 600, name)))
