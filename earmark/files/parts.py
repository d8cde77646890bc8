"""Parts of recordings: which one a row is about, its name, and how two files agree on one."""

from collections import defaultdict
from collections.abc import Container, Iterator, Mapping, Sequence
from contextlib import suppress
from functools import cached_property
from typing import NamedTuple

from earmark.audio.sounds import has_media_suffix
from earmark.errors import InputError
from earmark.files import values
from earmark.files.grids import Cell, Grid, fold, text_at
from earmark.files.headings import seconds_in_unit
from earmark.files.names import (
    NameIndex,
    folders_differ,
    plain_name,
    read_id,
    video_name,
    without_suffix,
)

SAME_TIME = 0.011  # Seconds. Tables round to two decimals.
SAME_LENGTH = 0.5  # Encoders pad a file, and downloaders cut at the nearest frame.


class Part(NamedTuple):
    recording: str
    start: float
    end: float | None  # AudioCaps gives only the start.
    link: str = ""  # The YouTube video that the times refer to.

    @classmethod
    def of_clip(
        cls, name: str, source: str, offset: float | None, duration: float | None
    ) -> "Part | None":
        """The part that a stored clip is, if it has an offset."""
        if offset is None:
            return None
        end = None if duration is None else offset + duration
        video = video_name(source)
        return cls(video or source or name, offset, end, source if video else "")

    def has_times_of(self, other: "Part") -> bool:
        ends_agree = not (self.end and other.end) or abs(self.end - other.end) < SAME_TIME
        return ends_agree and abs(self.start - other.start) < SAME_TIME

    def is_all_of(self, seconds: float) -> bool:
        """Whether a file of this length is already the part, and not the whole recording."""
        if self.end is None or self.start >= seconds:
            return True
        return seconds <= self.end - self.start + SAME_LENGTH

    def differs_from(self, seconds: float) -> bool:
        """Whether a file that was taken for this part is of quite another length."""
        return self.end is not None and not 0.5 < seconds / (self.end - self.start) < 2

    def names(self) -> Iterator[str]:
        """What its clip may be called. Later names are for when the earlier ones are taken."""
        stem = without_suffix(self.recording)
        yield piece_name(stem, self.start)
        for prefix in (stem, self.recording):
            yield f"{prefix}_{self.start:04.7g}-{self.end or 0:04.7g}s.wav"


def piece_name(stem: str, offset: float) -> str:
    return f"{stem}_{offset:04.7g}s.wav"


class PartIndex:
    """Finds clips by their recording and their times."""

    def __init__(self, parts: Mapping[str, Part | None]) -> None:
        self.by_clip: dict[str, Part] = {}
        self._by_recording: dict[str, dict[str, Part]] = defaultdict(dict)
        self._by_second: dict[tuple[str, int], list[str]] = defaultdict(list)
        self._recordings = NameIndex()
        for clip, part in parts.items():
            if part:
                self.add(clip, part)

    def add(self, clip: str, part: Part) -> None:
        self.by_clip[clip] = self._by_recording[part.recording][clip] = part
        self._by_second[part.recording, round(part.start)].append(clip)
        self._recordings.add(part.recording)

    def remove(self, clip: str) -> None:
        part = self.by_clip.pop(clip)
        del self._by_recording[part.recording][clip]
        self._by_second[part.recording, round(part.start)].remove(clip)

    def of(self, recording: str) -> dict[str, Part]:
        """The recording's parts, by the names of their clips."""
        return {
            clip: part
            for spelling in self._spellings(recording)
            for clip, part in self._by_recording[spelling].items()
        }

    def find(self, part: Part) -> str | None:
        near = (
            clip
            for spelling in self._spellings(part.recording)
            for second in {round(part.start - SAME_TIME), round(part.start + SAME_TIME)}
            for clip in self._by_second.get((spelling, second), ())
        )
        return next((clip for clip in near if self.by_clip[clip].has_times_of(part)), None)

    def _spellings(self, recording: str) -> list[str]:
        found = self._recordings.find(recording)
        return found if len(found) == 1 and not folders_differ(recording, found[0]) else []


class ClipNamer:
    """Names each row's clip. A recording's only part keeps its name: the file may be that part."""

    def __init__(self, grid: Grid, place: Mapping[str, int], real_names: Container[str]) -> None:
        self._grid, self._place, self._real_names = grid, place, real_names
        self._is_youtube = fold(grid.header[place["file_name"]]) in ("youtubeid", "ytid")
        self._units = {role: seconds_in_unit(grid.header[index]) for role, index in place.items()}
        self._pieces: dict[Part, str] = {}
        self._taken: set[str] = set()

    def written_name(self, cells: Sequence[Cell]) -> str:
        return plain_name(values.file_name(self._text(cells, "file_name")))

    def clip_of(self, row: int, cells: Sequence[Cell]) -> tuple[str, str, Part | None]:
        """The clip's name, its source where the name implies one, and the part that it is."""
        recording, link, part = self._read(row, cells)
        if part is None:
            return recording, link, None
        if self._is_only_part(recording):
            # Beside a recording or an address of its own, the times say where the file comes from.
            source = self._text(cells, "source")
            is_place = has_media_suffix(source) or "/" in source
            is_in_source = is_place or "duration" in self._place or not self._given(cells, "end")
            return recording, link, None if source and is_in_source and not link else part
        if part not in self._pieces:
            free = (n for n in part.names() if n not in self._taken and n not in self._parts)
            self._pieces[part] = next(free, f"{recording}, row {row}")
            self._taken.add(self._pieces[part])
        return self._pieces[part], link or recording, part

    def seconds(self, row: int, role: str, text: str) -> float:
        try:
            seconds = values.seconds(text)
        except ValueError as error:
            raise InputError(
                "%(name)s, row %(row)s: the %(column)s %(value)s was left out. "
                "Write seconds with a decimal point and no other marks.",
                name=self._grid.name,
                row=row,
                column=role,
                value=text[:80],
            ) from error
        return seconds if self._units[role] == 1 else round(seconds * self._units[role], 6)

    def _is_only_part(self, recording: str) -> bool:
        """Whether all its rows name one part. Without an end column, untimed rows do not count."""
        parts = self._parts[recording]
        return len(parts if "end" in self._place else {p.start for p in parts if p}) == 1

    @cached_property
    def _parts(self) -> dict[str, set[Part | None]]:
        """By recording. None stands for a row about all of it."""
        parts = defaultdict(set)
        for row, cells in self._grid.rows:
            with suppress(InputError):
                recording, _, part = self._read(row, cells)
                parts[recording].add(part)
        return parts

    def _read(self, row: int, cells: Sequence[Cell]) -> tuple[str, str, Part | None]:
        name, link, start = self.written_name(cells), "", None
        written = cells[self._place["file_name"]] if name else ""
        if self._is_youtube:
            name, link, start = read_id(name)
        elif isinstance(written, str) and written in self._real_names:
            name = written
        offset, end, duration = (self._given(cells, r) for r in ("offset", "end", "duration"))
        if offset and end and end not in ("0", "0.0", "-1"):  # Those stand for "to its end".
            start, stop = self.seconds(row, "offset", offset), self.seconds(row, "end", end)
            if stop <= start:
                raise InputError(
                    "%(name)s, row %(row)s does not end after it starts.",
                    name=self._grid.name,
                    row=row,
                )
            return name, link, Part(name, start, stop, link)
        if offset and values.is_time(offset):
            start = self.seconds(row, "offset", offset)
        if start is None:
            return name, link, None
        if values.is_time(duration) and (length := self.seconds(row, "duration", duration)):
            return name, link, Part(name, start, round(start + length, 6), link)
        return name, link, Part(name, start, None, link) if link else None

    def _given(self, cells: Sequence[Cell], role: str) -> str:
        text = self._text(cells, role)
        return "" if text.lower() in values.NOT_GIVEN else text

    def _text(self, cells: Sequence[Cell], role: str) -> str:
        return text_at(cells, self._place.get(role))
