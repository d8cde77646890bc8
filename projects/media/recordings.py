"""Stores a recording, whole or cut, with the copies that browsers play.

Files are named by their content, so storing one twice changes nothing. Nothing here touches the
database, so recordings can be stored from several threads.
"""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from itertools import chain, islice
from pathlib import Path

import av
import numpy as np

from earmark.audio.decoding import Samples, chunks, decode, open_media, sound_delay
from earmark.audio.loudness import Loudness, measure
from earmark.audio.sounds import content_hash
from earmark.errors import InputError
from projects.files import scratch_folder, store
from projects.media.analyses import store_analysis
from projects.media.names import media_folder, stored_suffix
from projects.media.picture import Footage, picture_track, write_video
from projects.media.sound import playable_format, write_sound
from projects.models import Project

WAVEFORM_POINTS = 400
HELD_SECONDS = 60  # A longer recording is decoded again for each copy, and not held in memory.
SHORTEST_PIECE = 1.0  # Seconds. A shorter end stays with the piece before it.


@dataclass(frozen=True)
class Recording:
    """The media fields of a clip: `Clip(name=..., **asdict(recording))`."""

    content_hash: str
    duration: float
    original: str
    audio: str
    video: str
    peaks: bytes
    is_silent: bool


def stated_duration(path: Path, name: str = "") -> float | None:
    """The seconds that the file's header gives, without decoding it. Some formats give none."""
    with open_media(path, name) as container:
        return container.duration / av.time_base if container.duration else None


def store_recording(project: Project, path: Path, name: str = "") -> Recording:
    """Stores the original and its playable copies. `name` is the user's name for the file."""
    return _store(project, path, name or path.name)


def store_pieces(
    project: Project, path: Path, seconds: float, name: str = ""
) -> Iterator[tuple[float, Recording]]:
    """Cuts a recording, and gives each piece with its offset. A piece's original is a WAV file."""
    with open_media(path, name) as container:
        rate, channels = playable_format(container)
        position = 0
        for samples in _pieces(decode(container, rate, channels), seconds, rate):
            yield position / rate, _store_piece(project, path, samples, position, rate)
            position += samples.shape[1]
        if not position:
            raise InputError("%(name)s holds no sound.", name=name or path.name)


def store_parts(
    project: Project, path: Path, spans: Mapping[str, tuple[float, float]], name: str = ""
) -> Iterator[tuple[str, Recording]]:
    """Cuts out each span, from its start to its end as a player shows them, and gives its key.

    Spans may overlap. One that holds no sound is left out.
    """
    with open_media(path, name) as container:
        (rate, channels), delay = playable_format(container), sound_delay(container)
        bounds = {key: [max(0, round((t - delay) * rate)) for t in spans[key]] for key in spans}
        for key, samples in _excerpts(chunks(decode(container, rate, channels), rate), bounds):
            yield key, _store_piece(project, path, samples, bounds[key][0], rate)


def _store_piece(
    project: Project, path: Path, samples: Samples, first: int, rate: int
) -> Recording:
    with scratch_folder() as scratch:
        piece = scratch / "piece.wav"
        write_sound(piece, "pcm_s16le", iter([samples]), rate, len(samples))
        return _store(
            project, piece, piece.name, Footage(path, first / rate, samples.shape[1] / rate)
        )


def _excerpts(
    blocks: Iterator[Samples], bounds: Mapping[str, Sequence[int]]
) -> Iterator[tuple[str, Samples]]:
    """Yields the samples within each of `bounds`, in one pass that holds only open excerpts."""
    ahead = sorted(
        (key for key, (a, b) in bounds.items() if a < b), key=lambda key: -bounds[key][0]
    )
    begun: dict[str, list[Samples]] = {}
    position = 0
    for block in blocks:
        end = position + block.shape[1]
        while ahead and bounds[ahead[-1]][0] < end:
            begun[ahead.pop()] = []
        for key in list(begun):
            first, last = bounds[key]
            begun[key].append(block[:, max(0, first - position) : last - position])
            if last <= end:
                yield key, np.concatenate(begun.pop(key), axis=1)
        if not (ahead or begun):
            return
        position = end
    yield from ((key, np.concatenate(held, axis=1)) for key, held in begun.items())


def _store(project: Project, path: Path, name: str, footage: Footage | None = None) -> Recording:
    """Stores one recording. Without `footage`, its video is the file's own, if it has one."""
    with open_media(path, name) as container:
        is_film = picture_track(container) is not None
        footage = footage or (Footage(path) if is_film else None)
        rate, channels = playable_format(container)
        blocks = chunks(decode(container, rate, channels), rate)
        beginning = list(islice(blocks, HELD_SECONDS))
        loudness = measure(chain(beginning, blocks), rate)
    if not loudness.seconds:
        raise InputError("%(name)s holds no sound.", name=name)

    def seconds() -> Iterator[Samples]:
        if len(beginning) < HELD_SECONDS:
            yield from beginning
        else:
            with open_media(path, name) as container:
                yield from chunks(decode(container, rate, channels), rate)

    def levelled() -> Iterator[Samples]:
        return (block * np.float32(loudness.gain) for block in seconds())

    digest = content_hash(path)
    folder = media_folder(project, digest)
    suffix = stored_suffix(name, is_film=is_film)
    with scratch_folder() as scratch:
        audio, video, video_name = scratch / "audio.flac", scratch / "video.mp4", ""
        write_sound(audio, "flac", levelled(), rate, channels)
        if footage and write_video(video, footage, levelled(), rate, channels):
            # Silent stretches of one film have the same sound, but not the same picture.
            video_name = store(f"{folder}/video-{content_hash(video)[:12]}.mp4", video)
        audio_name = store(f"{folder}/audio.flac", audio)
        if project.is_timed:
            store_analysis(audio_name, audio)
        return Recording(
            content_hash=digest,
            duration=loudness.seconds,
            original=store(f"{folder}/original{suffix}", path),
            audio=audio_name,
            video=video_name,
            peaks=_waveform(loudness),
            is_silent=loudness.lufs is None,
        )


def _pieces(blocks: Iterator[Samples], seconds: float, rate: int) -> Iterator[Samples]:
    held = None
    for stretch in chunks(blocks, round(seconds * rate)):
        if held is not None and stretch.shape[1] < round(min(SHORTEST_PIECE, seconds / 2) * rate):
            stretch = np.concatenate([held, stretch], axis=1)
        elif held is not None:
            yield held
        held = stretch
    if held is not None:
        yield held


def _waveform(loudness: Loudness) -> bytes:
    """Heights from 0 to 255, the tallest being 255 unless the clip is silent."""
    count = min(WAVEFORM_POINTS, len(loudness.peaks))
    heights = np.maximum.reduceat(loudness.peaks, np.arange(count) * len(loudness.peaks) // count)
    tallest = 1 if loudness.lufs is None else heights.max()
    return (255 * np.minimum(heights / tallest, 1)).astype(np.uint8).tobytes()
