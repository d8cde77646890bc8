"""Gives a FLAC file the seek table that FFmpeg leaves out. Without one, Safari guesses."""

import math
import struct
from collections.abc import Sequence
from pathlib import Path

PADDING_BYTES = 8192  # The last metadata block, whose beginning becomes the table.
_POINT = struct.Struct(">QQH")
_MOST_POINTS = (PADDING_BYTES - 4) // _POINT.size
_SEEK_TABLE, _LAST_PADDING = 0x03, 0x81  # Block types, as in RFC 9639, section 8.1.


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


def _header(kind: int, length: int) -> bytes:
    return bytes([kind]) + length.to_bytes(3)
