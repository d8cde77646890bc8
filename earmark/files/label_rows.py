"""What a label file says, whatever its layout, and how its rows become captions and clips."""

import re
from collections import defaultdict
from collections.abc import Callable, Container, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from functools import cached_property, partial

from earmark.audio.sounds import has_media_suffix
from earmark.errors import InputError
from earmark.events import Event
from earmark.files import headings, values
from earmark.files.choosing import ColumnChoice, ColumnPreview
from earmark.files.clip_names import Part, plain_name, read_id
from earmark.files.grids import Cell, Column, Grid, Problem, Retyped, cell_at, fold, text_at, tidy
from earmark.messages import Message, phrase
from earmark.text.replies import SPECIAL_TOKENS, clean_reply, without_markers
from earmark.text.tokens import join_words

MAX_CAPTION_LENGTH = 10_000
MAX_DRAFTER_LENGTH = 200
_LONGEST = {"file_name": 500, "split": 100, "scene": 200}
_SEVERAL = re.compile("captions|references|refs|sentences|descriptions")
_NO_NAME = frozenset(["", "#NAME?", "#REF!", "#VALUE!", "#N/A", "#DIV/0!"])


@dataclass(slots=True)  # A frozen one takes four times as long to make.
class Label:
    """One caption. Fields that the file does not give are empty."""

    row: int
    file_name: str
    caption: str
    tokens: Sequence[str] | None = None
    answers: Mapping[str, str] = field(default_factory=dict)
    language: str = ""
    rater: str = ""
    origin: str = ""
    draft: str = ""
    drafted_by: str = ""
    events: tuple[Event, ...] = ()  # Only in a file that is read as timed.
    is_joined: bool = False  # If the file gives only events, and the caption is their sentences.


@dataclass(slots=True)
class ClipFacts:
    row: int  # The first that names the clip.
    split: str = ""
    scene: str = ""
    duration: float | None = None
    source: str = ""
    offset: float | None = None
    licence: str = ""
    author: str = ""
    original: tuple[str, str] | None = None  # Its name and content hash where it was exported.
    part: Part | None = None  # Set if its captions are about only this part of a recording.
    is_silent: bool = False  # If a list of events names it alone, to say that it has none.


@dataclass
class LabelFile:
    name: str
    layout: str
    columns: ColumnChoice
    labels: list[Label] = field(default_factory=list)  # No caption among them is empty.
    clips: dict[str, ClipFacts] = field(default_factory=dict)  # Also those without a caption.
    problems: list[Problem] = field(default_factory=list)  # Warnings: what was left out, and why.
    warnings: list[Message] = field(default_factory=list)  # About the file as a whole.
    rows: int = 0  # Of data.
    previews: Sequence[ColumnPreview] = ()
    rivals: Sequence[str] = ()  # The headings of other columns that could be its captions.
    # For each further column that identifies clips, by its folded heading: each id's clip.
    ids: dict[str, dict[str, str]] = field(default_factory=dict)
    # Of a system: other tools' scores, by clip and then by heading.
    scores: dict[str, dict[str, float]] = field(default_factory=dict)
    systems: dict[str, "LabelFile"] = field(default_factory=dict)  # By name, if it has several.

    @property
    def has_events(self) -> bool:
        return any(label.events for label in self.labels)

    @property
    def durations(self) -> dict[str, float | None]:
        return {name: clip.duration for name, clip in self.clips.items()}

    def by_clip(self) -> dict[str, list[Label]]:
        """Every clip in the file's order; one whose captions were all empty has none."""
        grouped: dict[str, list[Label]] = {name: [] for name in self.clips}
        for label in self.labels:
            grouped[label.file_name].append(label)
        return grouped


class ClipNamer:
    """Names each row's clip. A recording's only part keeps its name: the file may be that part."""

    def __init__(self, grid: Grid, place: Mapping[str, int], real_names: Container[str]) -> None:
        self._grid, self._place, self._real_names = grid, place, real_names
        self._is_youtube = fold(grid.header[place["file_name"]]) in ("youtubeid", "ytid")
        self._units = {role: headings.seconds_in_unit(grid.header[i]) for role, i in place.items()}
        self._pieces: dict[Part, str] = {}
        self._taken: set[str] = set()
        self._parts: dict[str, set[Part | None]] = defaultdict(set)  # None is a whole recording.
        self._has_times = self._is_youtube or "offset" in place
        for _, cells in grid.rows if self._has_times else ():
            with suppress(InputError):
                recording, _link, part = self.recording_of(cells)
                self._parts[recording].add(part)

    def clip_of(self, row: int, cells: Sequence[Cell]) -> tuple[str, ClipFacts]:
        """The clip's name, and what its name and times say about it."""
        if not self._has_times:
            return self._real_name(cells), ClipFacts(row)
        name, source, part = self.recording_of(cells)
        if part and self._is_only_part(name):
            # Beside a recording or an address of its own, the times say where the file comes from.
            own = self.given(cells, "source")
            is_place = has_media_suffix(own) or "/" in own
            is_in_source = is_place or "duration" in self._place or not self.given(cells, "end")
            part = None if own and is_in_source and not source else part
        elif part:
            if part not in self._pieces:
                free = (n for n in part.names() if n not in self._taken and n not in self._parts)
                self._pieces[part] = next(free, f"{name}, row {row}")
                self._taken.add(self._pieces[part])
            name, source = self._pieces[part], source or name
        length = round(part.end - part.start, 6) if part and part.end else None
        start = part.start if part else None
        return name, ClipFacts(row, duration=length, source=source, offset=start, part=part)

    def written_name(self, cells: Sequence[Cell]) -> str:
        return plain_name(values.file_name(text_at(cells, self._place["file_name"])))

    def _real_name(self, cells: Sequence[Cell]) -> str:
        """The written name, with the spaces around it if a recording has those too."""
        name, cell = self.written_name(cells), cell_at(cells, self._place["file_name"])
        return str(cell) if name and isinstance(cell, str) and cell in self._real_names else name

    def given(self, cells: Sequence[Cell], role: str) -> str:
        text = text_at(cells, self._place.get(role))
        return "" if text.lower() in values.NOT_GIVEN else text

    def seconds(self, role: str, text: str) -> float:
        seconds = values.seconds(text)
        return seconds if self._units[role] == 1 else round(seconds * self._units[role], 6)

    def _is_only_part(self, recording: str) -> bool:
        """Whether all its rows name one part. Without an end column, untimed rows do not count."""
        parts = self._parts[recording]
        return len(parts if "end" in self._place else {p.start for p in parts if p}) == 1

    def recording_of(self, cells: Sequence[Cell]) -> tuple[str, str, Part | None]:
        """The name of the row's recording, any link to it, and the part that the row is about."""
        if self._is_youtube:
            name, link, start = read_id(self.written_name(cells))
        else:
            name, link, start = self._real_name(cells), "", None
        offset, end, duration = (self.given(cells, r) for r in ("offset", "end", "duration"))
        if end not in ("", "0", "0.0", "-1"):  # Those stand for "to its end".
            if not offset:
                raise InputError("it has an end but no start.")
            start, stop = self.seconds("offset", offset), self.seconds("end", end)
            if stop <= start:
                raise InputError("it does not end after it starts.")
            return name, link, Part(name, start, stop, link)
        if offset and values.is_time(offset):
            start = self.seconds("offset", offset)
        if start is None:
            return name, link, None
        if values.is_time(duration) and (length := self.seconds("duration", duration)):
            return name, link, Part(name, start, round(start + length, 6), link)
        return name, link, Part(name, start, None, link) if link else None


class RowReader:
    """Reads the rows of `grid`, whose columns have `roles`, into `file`."""

    def __init__(
        self,
        file: LabelFile,
        grid: Grid,
        roles: Sequence[str],
        *,
        are_replies: bool = False,
        real_names: Container[str] = (),
        languages: Container[str] = (),
    ) -> None:
        """If the captions `are_replies` of a model, they lose their wrapping.

        A name loses the spaces around it unless it is among `real_names`: some files do have them.
        A language code loses its region unless it is among `languages`.
        """
        self.file, self.grid, self.languages, self.are_replies = file, grid, languages, are_replies
        self.place = {role: index for index, role in enumerate(roles)}
        self.captions = [(i, role) for i, role in enumerate(roles) if headings.is_caption(role)]
        asked = (role for role in roles if role.startswith(headings.ANSWER))
        self.answers = [(self.place[role], role.partition(":")[2]) for role in asked]
        self.facts = [role for role in headings.CLIP_ROLES if role in self.place]
        self.scores = [(i, grid.header[i]) for i, r in enumerate(roles) if r == headings.SCORE]
        self.namer = ClipNamer(grid, self.place, real_names)
        names = [text_at(row.cells, self.place["file_name"]) for row in grid.rows[:100]]
        self.names_have_suffix = any(map(has_media_suffix, names))
        self.splitters = {index: _splitter(grid, index) for index, _ in self.captions}
        self.ids = [
            (index, self.file.ids.setdefault(fold(heading), {}))
            for index, heading in enumerate(grid.header)
            if not roles[index] and headings.LABELS.role(heading) == "file_name"
        ]
        # Tokens that stand beside a second caption may be that one's.
        self.checks_tokens = any(map(headings.names_captions, self.file.columns.left))
        self.remarks: list[tuple[int, Message]] = []  # About rows that were read all the same.

    def read_all(self) -> None:
        for number, cells in self.grid.rows:
            captions = self._captions(cells)
            if captions or number not in self._captioned_rows:
                try:
                    self._read(number, cells, captions)
                except InputError as error:
                    self._report(number, error)
        self.grid.warn_of_rows(self.remarks)
        self.grid.problems.sort(key=lambda problem: problem.row)

    @cached_property
    def _captioned_rows(self) -> set[int]:
        """A nested record gives several rows with one number, and only some have its captions."""
        return {number for number, cells in self.grid.rows if self._captions(cells)}

    def _report(self, row: int, error: InputError) -> None:
        self.grid.report(row, error.with_traceback(None))

    def _read(self, row: int, cells: Sequence[Cell], captions: list[tuple[str, str]]) -> None:
        self._check_name(cells, bool(captions))
        name = self._record_clip(row, cells)
        if self.captions and not captions:
            raise InputError("the caption is empty.")
        language, origin = self._text(cells, "language"), self._text(cells, "origin")
        language = language and values.language_code(language, self.languages)
        origin = origin and values.origin(origin)
        answers = {key: text for index, key in self.answers if (text := text_at(cells, index))}
        draft = self._text(cells, "draft")[:MAX_CAPTION_LENGTH]
        drafter = self._text(cells, "drafted_by") or (self.file.name if draft else "")
        for written, role in captions:
            try:
                own_origin = "generated" if role == headings.PREDICTED else origin
                caption, is_whole = self._cleaned(row, written, own_origin)
                tokens = self._tokens(cells, caption) if is_whole and len(captions) == 1 else None
                by = role.partition(":")[2] or language, self._text(cells, "rater"), own_origin
                drafted = draft, drafter[:MAX_DRAFTER_LENGTH]
                self._keep(Label(row, name, caption, tokens, answers, *by, *drafted), cells)
                answers = {}  # A row's answers were given once, however many captions it has.
            except InputError as error:
                self._report(row, error)

    def _keep(self, label: Label, cells: Sequence[Cell]) -> None:
        self.file.labels.append(label)

    def _text(self, cells: Sequence[Cell], role: str) -> str:
        return text_at(cells, self.place[role]) if role in self.place else ""

    def _check_name(self, cells: Sequence[Cell], has_captions: bool) -> None:
        for index in (self.place["file_name"], *self.splitters):
            if index < len(cells) and isinstance(cells[index], Retyped):
                text = phrase("Excel has turned a cell into %(value)s. Format it as text.")
                raise InputError(text, value=cells[index])
        if (name := self.namer.written_name(cells)) in _NO_NAME:
            raise InputError("there is no file name.")
        _check_length("file_name", name)
        is_bare = not has_captions if self.captions else sum(map(bool, cells)) == 1
        if is_bare and self.names_have_suffix and not has_media_suffix(name):
            raise InputError("it looks like a note, not a clip.")

    def _captions(self, cells: Sequence[Cell]) -> list[tuple[str, str]]:
        """The row's captions, each with the role of its column."""
        found = [
            (caption, role)
            for index, role in self.captions
            for caption in filter(None, map(tidy, self.splitters[index](cell_at(cells, index))))
        ]
        count = self._text(cells, "reference_count")  # The rest only fill the row.
        return found[: int(count[:6])] if count.isdecimal() else found

    def _tokens(self, cells: Sequence[Cell], caption: str) -> Sequence[str] | None:
        if "tokens" not in self.place:
            return None
        tokens = values.tokens(cell_at(cells, self.place["tokens"]))
        is_checked = tokens and self.checks_tokens
        is_other = is_checked and fold("".join(tokens)) != fold(caption.replace(" ", ""))
        return None if is_other else tokens or None

    def _cleaned(self, row: int, written: str, origin: str) -> tuple[str, bool]:
        """The caption, and whether the row's tokens are still its own."""
        is_reply = self.are_replies or origin == "generated"
        caption, removed = clean_reply(written) if is_reply else (without_markers(written), ())
        for wrapping in removed or [SPECIAL_TOKENS] * (caption != written):
            remark = Message("it was read without %(what)s.", what=Message(wrapping))
            self.remarks.append((row, remark))
        _check_length("caption", caption)
        if not caption:
            raise InputError("the caption is empty.")
        return caption, not removed or set(removed) == {SPECIAL_TOKENS}

    def _record_clip(self, row: int, cells: Sequence[Cell]) -> str:
        name, new = self.namer.clip_of(row, cells)
        clip = self.file.clips.setdefault(name, new)
        for role in self.facts:
            is_settled = new.part and role in ("offset", "duration", "source")
            if (text := self.namer.given(cells, role)) and not is_settled:
                try:
                    self._record_fact(clip, role, text)
                except InputError as error:
                    self._report(row, error)
        if digest := self._text(cells, "original_hash"):
            clip.original = (self._text(cells, "original_name"), digest)
        for index, clips in self.ids:
            clips[text_at(cells, index)] = name
        for index, heading in self.scores:
            if (score := values.number(text_at(cells, index))) is None:
                text = phrase("there is no number under %(heading)s, so that score leaves it out.")
                self.remarks.append((row, Message(text, heading=heading)))
            else:
                self.file.scores.setdefault(name, {})[heading] = score
        return name

    def _record_fact(self, clip: ClipFacts, role: str, text: str) -> None:
        _check_length(role, text)
        value: str | float = values.split_name(text) if role == "split" else text
        if role in ("duration", "offset"):
            value = self.namer.seconds(role, text)
        if (earlier := getattr(clip, role)) in ("", None):
            setattr(clip, role, value)
        elif str(earlier).casefold() != str(value).casefold() and role != "duration":
            cause = phrase("the %(column)s %(value)s was left out: an earlier row gives another.")
            raise InputError(cause, column=role, value=text[:80])


def is_tidy_name(name: str) -> bool:
    """Whether a cell with this name is read as exactly that, without `real_names`."""
    return name == plain_name(values.file_name(tidy(name)))


def _check_length(role: str, text: str) -> None:
    if len(text) > (limit := _LONGEST.get(role, MAX_CAPTION_LENGTH)):
        details = {"column": role, "limit": f"{limit:,}"}
        raise InputError("the %(column)s has more than %(limit)s characters.", **details)


def _splitter(grid: Grid, index: int) -> Callable[[Cell], Sequence[str]]:
    """What gives the captions in a cell of this column, which may hold tokens or several."""
    heading = fold(grid.header[index])
    top = [values.captions(cell_at(row.cells, index)) for row in grid.rows[:20]]
    is_cut = any(len(cell) > 2 for cell in top) and not Column(grid, index).holds_sentences
    if heading == "tokens" or (is_cut and not heading.endswith("s")):
        return lambda cell: [join_words(values.tokens(cell))]
    return partial(values.captions, has_several=bool(_SEVERAL.fullmatch(heading)))
