"""Writes a recording's sound as browsers can play it.

FLAC files get the seek table that FFmpeg leaves out. Without one, Safari guesses.
"""

import math
import shutil
import struct
from collections.abc import Iterator, Sequence
from contextlib import suppress
from fractions import Fraction
from itertools import chain
from pathlib import Path

import av
import numpy as np
from av.audio.stream import AudioStream
from av.container import InputContainer
from django.core.files.storage import default_storage

from earmark.audio.decoding import Samples, open_media, sound_track
from earmark.progress import Progress
from projects.files import local_copy, scratch_folder, store, stored_names
from projects.models import Job

PLAYABLE_RATES = (8_000, 16_000, 22_050, 24_000, 32_000, 44_100, 48_000)
PADDING_BYTES = 8192  # The last metadata block, whose beginning becomes the table.
_HEAD_BYTES = 64  # Up to the end of that block's header.
_POINT = struct.Struct(">QQH")
_MOST_POINTS = (PADDING_BYTES - 4) // _POINT.size
_SEEK_TABLE, _LAST_PADDING = 0x03, 0x81  # Block types, as in RFC 9639, section 8.1.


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


def add_seek_table(path: Path, frames: Sequence[tuple[int, int]]) -> None:
    """Writes the table. `frames` has each FLAC frame's samples and bytes, in the file's order."""
    points, sample, offset = [], 0, 0
    for samples, size in frames:
        points.append((sample, offset, samples))
        sample, offset = sample + samples, offset + size
    step = max(1, math.ceil(len(points) / _MOST_POINTS))
    table = b"".join(_POINT.pack(*point) for point in points[::step])
    with path.open("r+b") as file:
        file.seek(path.stat().st_size - offset - PADDING_BYTES - 4)
        file.write(_header(_SEEK_TABLE, len(table)) + table)
        file.write(_header(_LAST_PADDING, PADDING_BYTES - len(table) - 4))


def add_missing_seek_tables(job: Job, progress: Progress) -> dict[str, int]:
    """The job that gives a table to the playback copies that version 1.0 stored without one."""
    names = [name for name in stored_names(job.project.folder) if name.endswith("/audio.flac")]
    added = 0
    for done, name in enumerate(names):
        progress(job.title, done, len(names))
        with suppress(FileNotFoundError):  # Its clip was deleted meanwhile.
            added += _add_if_missing(name)
    return {"added": added}


def _add_if_missing(name: str) -> bool:
    head, _ = default_storage.read_range(name, 0, _HEAD_BYTES)  # type: ignore[attr-defined]
    if _header(_LAST_PADDING, PADDING_BYTES) not in head:  # A table leaves less padding.
        return False
    with scratch_folder() as scratch, local_copy(name) as stored:
        copy = Path(shutil.copy(stored, scratch))
        with open_media(copy) as container:
            frames = [(each.duration or 0, each.size) for each in container.demux() if each.size]
        add_seek_table(copy, frames)
        store(name, copy)
    return True


def _header(kind: int, length: int) -> bytes:
    return bytes([kind]) + length.to_bytes(3)
