"""Finds the clip that a name, or a recording and its times, means when two files differ."""

import re
import unicodedata
from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping
from typing import NamedTuple, Self
from urllib.parse import parse_qs, unquote

from earmark.audio.sounds import has_media_suffix

SAME_TIME = 0.011  # Seconds. Tables round to two decimals.
SAME_LENGTH = 0.5  # Encoders pad a file, and downloaders cut at the nearest frame.
_FEATURES = re.compile(r"\.(np[yz]|pth?|pkl|h5|hdf5|safetensors)$")  # Saved under a clip's name.
_MANY = 20
_ADDRESS = re.compile(r"\w+://|/data/(upload|local-files)/")
_LABEL_STUDIO_UPLOAD = re.compile(r".*/upload/(?:\d+/)?[0-9a-f]{8}-(?=.)")
_LINK = "https://www.youtube.com/watch?v="
_TIME = r"\d+(?:\.\d+)?"
_STEM = re.compile(rf"(Y?)([\w-]{{11}})(?:_({_TIME})(?:[_-]{_TIME})?(s?))?", re.ASCII)
# As long as an id, but without the capitals that nearly every real one has: `dog_barking`.
_ORDINARY_NAME = re.compile(r"[A-Z]?[a-z]*[\d_-][a-z\d_-]*")
_FOLDED_VIDEO = re.compile(_STEM.pattern.replace("Y", "y"), re.ASCII)
_PIECE_ENDING = re.compile(rf"(_{_TIME}(-{_TIME})?s)+$")

Starts = Mapping[str, float]  # Where the excerpts of YouTube videos begin, by name.


class Excerpt(NamedTuple):
    """An excerpt of a YouTube video, which datasets name in several ways."""

    video: str
    start: float | None
    has_prefix: bool
    is_piece: bool  # Named as Earmark names the pieces of a recording.

    @classmethod
    def named(cls, stem: str, start: float | None = None) -> "Excerpt | None":
        """Reads ID, YID, ID_START and ID_START_END. `start` is for a name that gives none."""
        if match := _STEM.fullmatch(stem):
            own_start = float(match[3]) if match[3] else start
            return cls(match[2], own_start, bool(match[1]), bool(match[4]))
        return None

    @property
    def link(self) -> str:
        return _LINK + self.video

    def may_be(self, other: "Excerpt") -> bool:
        """Whether two excerpts with the same video id can be the same one."""
        if not (self.has_prefix or other.has_prefix) and _ORDINARY_NAME.fullmatch(self.video):
            return False
        if self.start is None or other.start is None:
            return not (self.is_piece or other.is_piece)
        low, high = sorted([self.start, other.start])
        return high in (low, low * 1000)  # AudioSet's strong labels count milliseconds.


def video_name(source: str) -> str:
    """The usual file name for the video that `source` links to; empty if it is no such link."""
    return f"Y{source.removeprefix(_LINK)}.wav" if source.startswith(_LINK) else ""


def read_id(cell: str) -> tuple[str, str, float | None]:
    """The file name, the link and the start that a cell of a `youtube_id` column stands for."""
    stem = cell.removeprefix(_LINK).removesuffix(".wav")
    if excerpt := Excerpt.named(stem):
        return f"Y{stem[excerpt.has_prefix :]}.wav", excerpt.link, excerpt.start
    return f"Y{stem}.wav", _LINK + stem, None


class NameIndex:
    """Looks names up, ignoring surrounding spaces, letter case, folder and media suffix.

    Failing that, the names of one excerpt of a YouTube video match: ID, YID and ID_START.
    """

    def __init__(self, names: Iterable[str] = (), starts: Starts | None = None) -> None:
        self._exact: set[str] = set()
        self._unsorted: list[str] = []  # Until a lookup needs `_by_stem`.
        self._by_stem: dict[str, list[str]] = defaultdict(list)
        self._by_folder: dict[tuple[str, ...], list[str]] = defaultdict(list)  # Of common stems.
        self._waiting: dict[str, float | None] = {}  # Starts, until a lookup needs `_by_video`.
        self._by_video: dict[str, list[tuple[str, Excerpt]]] = defaultdict(list)
        for name in names:
            self.add(name, starts.get(name) if starts else None)

    def add(self, name: str, start: float | None = None) -> None:
        if name in self._exact:
            return
        self._exact.add(name)
        self._unsorted.append(name)
        self._waiting[name] = start

    def _of_stem(self, stem: str) -> list[str]:
        for name in self._unsorted:
            namesakes = self._by_stem[own := stem_of(name)]
            namesakes.append(name)
            if len(namesakes) > _MANY:
                for each in namesakes if len(namesakes) == _MANY + 1 else [name]:
                    self._by_folder[*_parts(each)[0][-1:], own].append(each)
        self._unsorted.clear()
        return self._by_stem.get(stem, [])

    def _of_video(self, video: str) -> list[tuple[str, Excerpt]]:
        for name, start in self._waiting.items():
            if excerpt := Excerpt.named(without_suffix(_file_of(name)), start):
                self._by_video[excerpt.video].append((name, excerpt))
        self._waiting.clear()
        return self._by_video.get(video, [])

    def find(self, name: str, start: float | None = None) -> list[str]:
        """The names that fit best: one is a match, none is unmatched, several are ambiguous."""
        if name in self._exact:
            return [name]
        if not self._exact:
            return []
        folders, file = _parts(name)
        stem = _folded_stem(file)
        others = self._of_stem(stem)
        if len(others) > _MANY:  # Such as 1/audio.wav, 2/audio.wav…: only the folder tells.
            unsure = [] if folders else others
            others = (self._by_folder.get((*folders[-1:], stem)) or unsure)[:_MANY]
        if not others and (excerpt := Excerpt.named(without_suffix(file), start)):
            same_video = self._of_video(excerpt.video)
            others = [other for other, its in same_video if excerpt.may_be(its)][:_MANY]
        fits = {other: _closeness(name, other) for other in others}
        best = max(fits.values(), default=None)
        return [other for other, fit in fits.items() if fit == best]

    def match(self, names: Iterable[str], starts: Starts | None = None) -> dict[str, list[str]]:
        """As `find`, for names that mean different clips, such as those of one file.

        A clip goes to the name that fits it best. Where two fit it equally, both are ambiguous,
        and each lists the clip and its rivals.
        """
        found = {name: self.find(name, starts.get(name) if starts else None) for name in names}
        names_by_clip = defaultdict(list)
        for name, fits in found.items():
            if len(fits) == 1:
                names_by_clip[fits[0]].append(name)
        for clip, rivals in names_by_clip.items():
            if len(rivals) > 1:
                best = NameIndex(rivals, starts).find(clip)
                for name in rivals:
                    others = [rival for rival in best[:5] if rival != name]
                    found[name] = [clip, *others] if name in best else []
        return found


def _closeness(a: str, b: str) -> tuple[bool, bool, bool]:
    """For names with one stem: whether their folders agree, their suffixes, and their spelling."""
    (folders_a, file_a), (folders_b, file_b) = _parts(a), _parts(b)
    same_folder = bool(folders_a) == bool(folders_b) and not folders_differ(a, b)
    return same_folder, file_a.casefold() == file_b.casefold(), file_a == file_b


def folders_differ(a: str, b: str) -> bool:
    """True of `a/1.wav` and `b/1.wav`, but not where one path is the end of the other."""
    return any(x != y for x, y in zip(_parts(a)[0][::-1], _parts(b)[0][::-1], strict=False))


def plain_name(name: str) -> str:
    """A recording's address without its signature, its escapes and Label Studio's prefix."""
    if not _ADDRESS.match(name):
        return name
    path, _, query = name.partition("#")[0].partition("?")
    if "/local-files/" in path and (local := parse_qs(query).get("d")):
        return local[0]
    return _LABEL_STUDIO_UPLOAD.sub("", unquote(path)) if has_media_suffix(path) else name


def is_recording(name: str) -> bool:
    return has_media_suffix(plain_name(name))


def stem_of(name: str) -> str:
    """The name without folder, media suffix or letter case."""
    return _folded_stem(_file_of(name))


def recording_key(name: str) -> str:
    """The same for all names that `NameIndex` may match, and for the pieces of one recording."""
    # A piece's name may look like a video's id, as `rec01_0010s` does, and an id like a piece's.
    stem = without_suffix(_PIECE_ENDING.sub("", stem_of(name)))
    if video := _FOLDED_VIDEO.fullmatch(stem):
        stem = _PIECE_ENDING.sub("", video[2])
    return stem.lstrip("y")  # Once such an id is shortened, nothing tells its prefix from a letter.


def _as_path(name: str) -> str:
    return unicodedata.normalize("NFKC", unquote(plain_name(name))).replace("\\", "/")


def _file_of(name: str) -> str:
    return _as_path(name).rpartition("/")[2].strip()


def _parts(name: str) -> tuple[list[str], str]:
    *folders, file = (part.strip() for part in _as_path(name).split("/"))
    return [folder.casefold() for folder in folders if folder not in ("", ".")], file


def without_suffix(file: str) -> str:
    return file.rpartition(".")[0].strip() if has_media_suffix(file) else file


def _folded_stem(file: str) -> str:
    # Label Studio puts underscores in place of the spaces in what is uploaded.
    return without_suffix(_FEATURES.sub("", file.casefold())).replace(" ", "_")


class Part(NamedTuple):
    recording: str
    start: float
    end: float | None  # AudioCaps gives only the start.
    link: str = ""  # The YouTube video that the times refer to.

    @classmethod
    def of_clip(
        cls, name: str, source: str, offset: float | None, length: float | None
    ) -> Self | None:
        """The part that a stored clip is, if it has an offset."""
        if offset is None:
            return None
        end = None if length is None else offset + length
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
