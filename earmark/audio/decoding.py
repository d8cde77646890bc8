"""Decodes the sound of any audio or video file, and writes it as plain WAV."""

import math
import wave
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress
from itertools import groupby
from pathlib import Path
from typing import IO

import av
import numpy as np
from av.audio.stream import AudioStream
from av.container import InputContainer
from av.stream import Disposition
from numpy.typing import NDArray

from earmark.errors import InputError

Samples = NDArray[np.float32]

# FFmpeg also reads playlists, which would let an upload name any file on the server.
CONTAINERS = (
    "aac,ac3,aiff,amr,asf,au,avi,caf,eac3,flac,flv,matroska,webm,mov,mp4,m4a,3gp,mp3,mpeg,mpegts,"
    "ogg,w64,wav,wv"
)
# By default FFmpeg searches a WAV file's samples for every other format, which takes longer than
# decoding them, and then returns them a tenth of a second at a time.
_WAV_OPTIONS = {"max_probe_packets": "1", "max_size": "65536"}
MAX_RATE = 48_000
CANCELLATION_RATIO = 0.1  # Channels are in opposite phase below this power(L+R) / power(L-R).


@contextmanager
def open_media(path: Path, name: str = "") -> Iterator[InputContainer]:
    """Opens a file that has a sound track. `name` replaces the file's name in errors."""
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
    """Mono chunks of `seconds`, the last one shorter; memory does not grow with the file."""
    with open_media(path, name) as container:
        channels = 2 if sound_track(container).channels == 2 else 1
        windows = map(_mono, chunks(decode(container, rate, channels), round(seconds * rate)))
        first = next(windows, None)
        if first is None:
            raise InputError("%(name)s holds no sound.", name=name or path.name)
        yield first
        yield from windows


def sound_track(container: InputContainer) -> AudioStream:
    """The track that a player would choose: the default one, or else the first."""
    tracks = container.streams.audio
    return next((track for track in tracks if track.disposition & Disposition.default), tracks[0])


def rate_of(path: Path, name: str = "") -> int:
    """The file's sample rate, but no more than `MAX_RATE`."""
    with open_media(path, name) as container:
        codec = sound_track(container).codec_context
        return min((codec and codec.sample_rate) or MAX_RATE, MAX_RATE)


def write_wav(file: IO[bytes], blocks: Iterable[Samples], rate: int, channels: int = 1) -> None:
    """Writes 16-bit PCM, which every service and audio library reads."""
    with wave.open(file, "wb") as wav:
        wav.setparams((channels, 2, rate, 0, "NONE", ""))
        for block in blocks:
            wav.writeframesraw(np.rint(block.T * 32768).clip(-32768, 32767).astype("<i2").tobytes())


def sound_delay(container: InputContainer) -> float:
    """How many seconds into a player's time line the sound begins."""
    return max(0, round(sound_start(container) - (container.start_time or 0) / av.time_base, 3))


def sound_start(container: InputContainer) -> float:
    """The timestamp in seconds at which the sound begins.

    FFmpeg looks for it only in a file's first seconds, and WebM and MKV do not state it, so the
    first packet is read. That may hold the encoder's padding, and so lie before the stated start.
    """
    # Opened again, so that `container` keeps that packet.
    with open_media(Path(container.name.removeprefix("file:"))) as again:
        track = sound_track(again)
        first = next(again.demux(track)).pts
        return float(max(track.start_time or 0, first or 0) * (track.time_base or 0))


def header_duration(path: Path, name: str = "") -> float:
    """The sound's length by the file's header, which may be more than is there; 0 if unknown."""
    with open_media(path, name) as container:
        track = sound_track(container)
        seconds = float((track.duration or 0) * (track.time_base or 0))
        if not seconds and len(container.streams) == 1:
            seconds = (container.duration or 0) / av.time_base
    # For a WAV file FFmpeg goes by the bytes that are there, so the header is read here.
    stated_size = int.from_bytes(_head(path)[4:8], "little") if _is_wav(path) else 0
    is_unfinished = stated_size >= 2**31 - 2**16  # What a recorder writes before it knows.
    return seconds if is_unfinished else seconds * max(1, stated_size / path.stat().st_size)


def decoded_span(path: Path, name: str = "") -> tuple[float, float]:
    """When the sound starts and ends on a player's time line, by what can really be decoded."""
    with open_media(path, name) as container:
        start = sound_delay(container)
        seconds = math.fsum(frame.samples / frame.rate for frame in _frames(container))
    if not seconds:
        raise InputError("%(name)s holds no sound.", name=name or path.name)
    return start, start + seconds


def decode(container: InputContainer, rate: int, channels: int) -> Iterator[Samples]:
    """The sound track in blocks of (channels, samples)."""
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


def chunks(blocks: Iterator[Samples], length: int) -> Iterator[Samples]:
    """Regroups blocks into chunks of `length` samples, the last one shorter."""
    buffered: list[Samples] = []
    count = 0
    for block in blocks:
        buffered.append(block)
        count += block.shape[1]
        while count >= length:
            joined = np.concatenate(buffered, axis=1)
            yield joined[:, :length]
            buffered, count = [joined[:, length:]], count - length
    if count:
        yield np.concatenate(buffered, axis=1)


def _frames(container: InputContainer) -> Iterator[av.AudioFrame]:
    """The decoded frames. Skips a few bad packets (a tag, a cut-off end), as players do."""
    good, faults = 0, []
    for packet in container.demux(sound_track(container)):
        try:
            frames = packet.decode()
        except av.InvalidDataError as error:
            faults.append(error)
        else:
            good += len(frames)
            yield from frames
    if len(faults) > good / 10:
        raise faults[0]


def _mono(samples: Samples) -> Samples:
    """The mean of the channels, or half their difference if they are in opposite phase."""
    if len(samples) == 1:
        return samples[0]
    mean, difference = (samples[0] + samples[1]) / 2, (samples[0] - samples[1]) / 2
    return difference if mean @ mean < CANCELLATION_RATIO * (difference @ difference) else mean


def _is_wav(path: Path) -> bool:
    return _head(path)[8:] == b"WAVE"


def _head(path: Path) -> bytes:
    with suppress(OSError), path.open("rb") as file:
        return file.read(12)
    return b""


def _samples(frame: av.AudioFrame) -> Samples:
    samples = frame.to_ndarray().astype(np.float32, copy=False)
    return samples if np.isfinite(samples).all() else np.nan_to_num(samples, posinf=1, neginf=-1)
