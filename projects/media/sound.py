"""Reads a recording's sound as browsers can play it, and writes it out again."""

from collections.abc import Iterator
from fractions import Fraction
from itertools import chain
from pathlib import Path

import av
import numpy as np
from av.audio.stream import AudioStream
from av.container import InputContainer

from earmark.audio.decoding import Samples, sound_track
from projects.media.seek_table import PADDING_BYTES, add_seek_table

PLAYABLE_RATES = (8_000, 16_000, 22_050, 24_000, 32_000, 44_100, 48_000)


def playable_format(container: InputContainer) -> tuple[int, int]:
    """Rate and channels: the lowest common rate that loses nothing audible, and at most stereo."""
    track = sound_track(container).codec_context
    if track is None or not track.sample_rate:
        raise av.InvalidDataError(0, "its sound is in an unknown encoding")
    rate = next((rate for rate in PLAYABLE_RATES if rate >= track.sample_rate), 48_000)
    return rate, min(track.layout.nb_channels, 2)


def write_sound(
    path: Path, codec: str, blocks: Iterator[Samples], rate: int, channels: int
) -> None:
    options = {"fflags": "+bitexact", "metadata_header_padding": str(PADDING_BYTES)}
    written = []
    with av.open(f"file:{path}", "w", options=options) as output:
        track = output.add_stream(codec, rate=rate, layout=layout(channels))
        assert isinstance(track, AudioStream)
        track.format, track.codec_context.thread_count = "s16", 1
        for frame in chain(sound_frames(blocks, rate), [None]):
            packets = track.encode(frame)
            written += [(each.duration or 0, each.size) for each in packets if each.size]
            output.mux(packets)
    if codec == "flac" and written:
        add_seek_table(path, written)


def sound_frames(blocks: Iterator[Samples], rate: int) -> Iterator[av.AudioFrame]:
    position = 0
    for block in blocks:
        frame = av.AudioFrame.from_ndarray(np.ascontiguousarray(block), "fltp", layout(len(block)))
        frame.sample_rate, frame.time_base, frame.pts = rate, Fraction(1, rate), position
        position += block.shape[1]
        yield frame


def layout(channels: int) -> str:
    return "mono" if channels == 1 else "stereo"
