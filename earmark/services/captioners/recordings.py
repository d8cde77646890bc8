"""Captions recordings, whole or window by window."""

import math
import tempfile
import uuid
from collections.abc import Iterable, Iterator, Mapping
from contextlib import closing, suppress
from dataclasses import dataclass, field
from itertools import islice
from pathlib import Path

from earmark.audio.decoding import (
    decoded_span,
    header_duration,
    open_media,
    rate_of,
    read_windows,
    sound_delay,
    write_wav,
)
from earmark.audio.sounds import Sound
from earmark.errors import InputError
from earmark.files.cues import Cue, check_window
from earmark.progress import Progress, no_progress
from earmark.services.captioners.answers import Answer, AnswerCache
from earmark.services.captioners.base import USUAL_SECONDS, BaseCaptioner

SHORTEST_CUE = 0.5  # Seconds. Less than this at a recording's end is added to the cue before.


@dataclass
class AudioPart:
    """A whole recording, or one window of it."""

    name: str
    start: float
    end: float
    path: Path  # A window's file exists until it is answered.
    answer: Answer = field(default_factory=Answer)

    @property
    def cue(self) -> Cue:
        return Cue(self.start, self.end, self.answer.text)


@dataclass
class Captioned:
    parts: list[AudioPart] = field(default_factory=list)  # In the order of the files, and of time.
    unreadable: list[InputError] = field(default_factory=list)


def caption_recordings(
    captioner: BaseCaptioner,
    files: Mapping[Path, str],
    window: float | None = None,
    progress: Progress = no_progress,
    *,
    total: int = 0,
    limit: int | None = None,
    cache: AnswerCache | None = None,
    retry_failed: bool = False,
) -> Captioned:
    """Captions `files`, given with their names: up to `limit` parts, of an expected `total`."""
    result = Captioned()
    waiting: dict[
        int, AudioPart
    ] = {}  # By the identity of its sound: two may have the same content.

    def sounds(scratch: Path) -> Iterator[Sound]:
        for path, name in files.items():
            try:
                for part in _parts(path, name, window, scratch):
                    if len(result.parts) == limit:
                        return
                    sound = Sound.from_file(part.path, name)
                    result.parts.append(part)
                    waiting[id(sound)] = part
                    yield sound
            except InputError as error:
                result.unreadable.append(error)

    progress("Captioning", 0, total)
    captioner.check_lengths(_long_parts(islice(files.items(), limit), window))
    run = [[str(path.absolute()) for path in files], window, limit]
    with (
        tempfile.TemporaryDirectory() as scratch,
        closing(captioner.caption(sounds(Path(scratch)), run, cache, retry_failed)) as answers,
    ):
        for done, (sound, answer) in enumerate(answers, 1):
            part = waiting.pop(id(sound))
            part.answer = answer
            if part.path.is_relative_to(scratch):
                part.path.unlink()
            progress("Captioning", done, total and max(done, total))
    return result


def _long_parts(
    files: Iterable[tuple[Path, str]], window: float | None
) -> Iterator[tuple[str, float]]:
    """Each long recording's name, with the seconds of it that a captioner would get at once."""
    for path, name in files:
        with suppress(InputError):  # An unreadable file is reported in its turn.
            if min(header_duration(path) or math.inf, window or math.inf) > USUAL_SECONDS:
                start, end = decoded_span(path)  # A header can overstate.
                yield name, min(end - start, window or math.inf)


def _parts(path: Path, name: str, window: float | None, scratch: Path) -> Iterable[AudioPart]:
    if window is None:
        return [AudioPart(name, *decoded_span(path, name), path)]
    return windows_of(path, name, window, scratch)


def windows_of(path: Path, name: str, window: float, scratch: Path) -> Iterator[AudioPart]:
    """Writes the recording's windows into `scratch`. Their times are on a player's time line."""
    check_window(window)
    rate = rate_of(path, name)
    with open_media(path, name) as container:
        start = sound_delay(container)
    last = None
    for samples in read_windows(path, rate, window, name):
        end = start + len(samples) / rate
        if last and end - start < SHORTEST_CUE:
            last.end = end
            continue
        if last:
            yield last
        last, start = AudioPart(name, start, end, scratch / f"{uuid.uuid4().hex}.wav"), end
        with last.path.open("wb") as file:
            write_wav(file, [samples], rate)
    if last:
        yield last
