"""Generated media files with several tracks."""

from fractions import Fraction

import av
import numpy as np
from av.stream import Disposition

RATE = 16_000


def _add_tone(output, track, seconds, hertz, start=0):
    samples = 0.3 * np.sin(2 * np.pi * hertz * np.arange(round(seconds * RATE)) / RATE)
    frame = av.AudioFrame.from_ndarray(samples[None].astype("float32"), "fltp", "mono")
    frame.sample_rate, frame.time_base, frame.pts = RATE, Fraction(1, RATE), start * RATE
    output.mux([*track.encode(frame), *track.encode(None)])


def write_film(path, seconds, sound_from):
    with av.open(str(path), "w") as output:
        video = output.add_stream("libx264", 2, width=16, height=16)
        audio = output.add_stream("flac", RATE, layout="mono")
        for _ in range(2 * seconds):
            output.mux(video.encode(av.VideoFrame.from_ndarray(np.zeros((16, 16, 3), "uint8"))))
        output.mux(video.encode(None))
        _add_tone(output, audio, seconds - sound_from, 440, sound_from)
    return path


def write_tracks(path, pitches, default):
    with av.open(str(path), "w") as output:
        tracks = [output.add_stream("flac", RATE, layout="mono") for _ in pitches]
        tracks[default].disposition = Disposition.default.value
        for track, hertz in zip(tracks, pitches, strict=True):
            _add_tone(output, track, 1, hertz)
    return path
