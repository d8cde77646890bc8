"""Decodes the sound of any audio or video file."""

from collections.abc import Iterator
from contextlib import contextmanager, suppress
from itertools import groupby
from pathlib import Path

import av
import numpy as np
from av.container import InputContainer
from numpy.typing import NDArray

from ml.errors import InputError

Samples = NDArray[np.float32]

# FFmpeg also reads playlists, which would let an upload name any file on the server.
CONTAINERS = (
    "aac,ac3,aiff,amr,asf,au,avi,caf,eac3,flac,flv,matroska,webm,mov,mp4,m4a,3gp,mp3,mpeg,mpegts,"
    "ogg,w64,wav,wv"
)
# By default FFmpeg searches a WAV file's samples for every other format, which takes longer than
# decoding them, and then hands them over a tenth of a second at a time.
_WAV_OPTIONS = {"max_probe_packets": "1", "max_size": "65536"}


@contextmanager
def open_media(path: Path, name: str = "") -> Iterator[InputContainer]:
    """Opens a file that has sound. `name` is what errors call it, if not its own name."""
    name = name or path.name
    options = {"format_whitelist": CONTAINERS} | (_WAV_OPTIONS if _is_wav(path) else {})
    try:
        with av.open(f"file:{path}", "r", options=options, metadata_errors="ignore") as container:
            if not container.streams.audio:
                raise InputError("%(name)s has no sound track.", name=name)
            yield container
    except av.FFmpegError as error:
        if isinstance(error, OSError) and not isinstance(error, FileNotFoundError):
            raise  # A full disk is not the file's fault.
        raise InputError(
            "%(name)s cannot be read as audio or video: %(cause)s.", name=name, cause=error.strerror
        ) from error


def read_windows(path: Path, rate: int, seconds: float, name: str = "") -> Iterator[Samples]:
    """Mono stretches of `seconds`, the last one shorter; memory does not grow with the file."""
    with open_media(path, name) as container:
        windows = stretches(decode(container, rate, channels=1), round(seconds * rate))
        first = next(windows, None)
        if first is None:
            raise InputError("%(name)s holds no sound.", name=name or path.name)
        yield first[0]
        yield from (window[0] for window in windows)


def decode(container: InputContainer, rate: int, channels: int) -> Iterator[Samples]:
    """The first sound track in blocks of (channels, samples)."""
    layout = "mono" if channels == 1 else "stereo"
    # Broadcasts and joined files change their format on the way.
    for _, frames in groupby(_frames(container), lambda f: (f.format.name, f.layout.name, f.rate)):
        # Without the limit, two equal channels add up to 1.4 times their level and clip.
        options = {"rematrix_maxval": "1"}
        resampler = av.AudioResampler("fltp", layout, rate, options=options, threads=1)
        for frame in frames:
            frame.pts = None
            yield from map(_samples, resampler.resample(frame))
        yield from map(_samples, resampler.resample(None))


def stretches(blocks: Iterator[Samples], length: int) -> Iterator[Samples]:
    """Regroups blocks into stretches of `length` samples, the last one shorter."""
    held: list[Samples] = []
    count = 0
    for block in blocks:
        held.append(block)
        count += block.shape[1]
        while count >= length:
            joined = np.concatenate(held, axis=1)
            yield joined[:, :length]
            held, count = [joined[:, length:]], count - length
    if count:
        yield np.concatenate(held, axis=1)


def _frames(container: InputContainer) -> Iterator[av.AudioFrame]:
    """Passes over the odd bad packet, such as a tag in mid-file or a cut-off end, as players do."""
    good, faults = 0, []
    for packet in container.demux(container.streams.audio[0]):
        try:
            frames = packet.decode()
        except av.InvalidDataError as error:
            faults.append(error)
        else:
            good += len(frames)
            yield from frames
    if len(faults) > good / 10:
        raise faults[0]


def _is_wav(path: Path) -> bool:
    with suppress(OSError), path.open("rb") as file:
        return file.read(12)[8:] == b"WAVE"
    return False


def _samples(frame: av.AudioFrame) -> Samples:
    samples = frame.to_ndarray().astype(np.float32, copy=False)
    return samples if np.isfinite(samples).all() else np.nan_to_num(samples, posinf=1, neginf=-1)
