"""What a label file says, whatever its layout, and how its rows become captions and clips."""

import re
from collections import Counter, defaultdict
from collections.abc import Container, Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from functools import cached_property

from earmark.audio.sounds import has_media_suffix
from earmark.errors import InputError
from earmark.files import values
from earmark.files.choosing import ColumnChoice, ColumnPreview
from earmark.files.clip_names import Part, plain_name, read_id
from earmark.files.grids import Cell, Column, Grid, Problem, Retyped, fold, text_at, tidy
from earmark.files.headings import (
    ANSWER,
    CLIP_ROLES,
    LABELS,
    PREDICTED,
    SCORE,
    is_caption,
    names_captions,
    seconds_in_unit,
)
from earmark.files.recordings import TOLERATED_CONFLICTS
from earmark.messages import Message
from earmark.text.replies import SPECIAL_TOKENS, clean_reply
from earmark.text.tokens import join_words

MAX_CAPTION_LENGTH = 10_000
MAX_NAME_LENGTH = 500
MAX_DRAFTER_LENGTH = 200
_LONGEST_FACT = {"split": 100, "scene": 200}
_SEVERAL = re.compile("captions|references|refs|sentences|descriptions")
_BETWEEN_CAPTIONS = re.compile(r"\n| \|+ ")
_SPREADSHEET_ERRORS = frozenset(["#NAME?", "#REF!", "#VALUE!", "#N/A", "#DIV/0!"])


@dataclass(frozen=True, slots=True)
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


@dataclass
class LabelFile:
    name: str
    layout: str
    roles: Sequence[str]  # What each of its columns holds; empty for one that was passed over.
    labels: list[Label] = field(default_factory=list)  # No caption among them is empty.
    clips: dict[str, ClipFacts] = field(default_factory=dict)  # Also those without a caption.
    problems: list[Problem] = field(default_factory=list)  # Warnings: what was left out, and why.
    warnings: list[Message] = field(default_factory=list)  # About the file as a whole.
    columns: ColumnChoice = field(default_factory=lambda: ColumnChoice("", {}, []))
    rows: int = 0  # Of data.
    previews: Sequence[ColumnPreview] = ()
    rivals: Sequence[str] = ()  # The headings of other columns that could be its captions.
    # For each further column that identifies clips, by its folded heading: each id's clip.
    ids: dict[str, dict[str, str]] = field(default_factory=dict)
    # Of a system: other tools' scores, by clip and then by heading.
    scores: dict[str, dict[str, float]] = field(default_factory=dict)
    systems: dict[str, "LabelFile"] = field(default_factory=dict)  # By name, if it has several.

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
        self.captions = [(index, role) for index, role in enumerate(roles) if is_caption(role)]
        self.answers = [(i, r[len(ANSWER) :]) for i, r in enumerate(roles) if r.startswith(ANSWER)]
        self.facts = [(self.place[role], role) for role in CLIP_ROLES if role in self.place]
        self.scores = [(i, grid.header[i]) for i, role in enumerate(roles) if role == SCORE]
        self.rows_without_score: dict[str, list[int]] = defaultdict(list)
        self.namer = ClipNamer(grid, self.place, real_names)
        names = [text_at(row.cells, self.place["file_name"]) for row in grid.rows[:100]]
        self.names_have_suffix = any(map(has_media_suffix, names))
        self.token_columns = {index for index, _ in self.captions if _holds_tokens(grid, index)}
        self.list_columns = {
            i for i, _ in self.captions if _SEVERAL.fullmatch(fold(grid.header[i]))
        }
        self.ids = [
            (index, self.file.ids.setdefault(fold(heading), {}))
            for index, heading in enumerate(grid.header)
            if not roles[index] and (LABELS.meaning(heading) or "-")[0] == "file_name"
        ]
        # Tokens that stand beside a second caption may be that one's.
        self.checks_tokens = any(map(names_captions, self.file.columns.left))
        self.marked_rows: list[int] = []
        self.unwrapped_rows: dict[str, list[int]] = defaultdict(list)  # By what was removed.
        self.conflicts: list[tuple[str, Problem]] = []  # Of the clips that have two sources.
        self.row_counts: Counter[int] = Counter()

    def read_all(self) -> LabelFile:
        file = self.file
        for number, cells in self.grid.rows:
            self.row_counts[number] += bool(self._captions(cells))
        for number, cells in self.grid.rows:
            try:
                self.read(number, cells)
            except InputError as error:
                file.problems.append(Problem(number, error.with_traceback(None)))
        file.warnings += self._warnings()
        file.problems.sort(key=lambda problem: problem.row)
        return file

    def _warnings(self) -> Iterator[Message]:
        name = self.file.name
        for heading, rows in self.rows_without_score.items():
            yield Message(
                "%(name)s, row %(row)s has no number under %(heading)s. Rows like this are left "
                "out of that score: %(count)s in all.",
                name=name,
                row=rows[0],
                heading=heading,
                count=len(rows),
            )
        if rows := self.marked_rows:
            yield Message(
                "%(name)s, row %(row)s: start and end tokens such as <sos> and <eos> were "
                "removed. Captions like this: %(count)s.",
                name=name,
                row=rows[0],
                count=len(rows),
            )
        for wrapping, rows in self.unwrapped_rows.items():
            yield Message(
                "%(name)s, row %(row)s: the model's reply was read without %(wrapping)s. "
                "Captions like this: %(count)s.",
                name=name,
                row=rows[0],
                wrapping=Message(wrapping),
                count=len(rows),
            )
        if len(dict(self.conflicts)) <= max(1, TOLERATED_CONFLICTS * len(self.file.clips)):
            self.file.problems += [problem for _, problem in self.conflicts]
            return
        for clip in self.file.clips.values():
            clip.source = clip.source if clip.part else ""
        yield Message(
            "%(name)s: the source differs between a clip's rows, so it names no recording and "
            "was left out.",
            name=name,
        )

    def read(self, row: int, cells: Sequence[Cell]) -> None:
        where = {"name": self.file.name, "row": row}
        captions = self._captions(cells)
        if not captions and self.row_counts.get(row):
            return  # A nested record has its captions in its other rows.
        self._check_name(row, cells, bool(captions))
        name = self._record_clip(row, cells)
        for index, heading in self.scores:
            if (score := values.number(text_at(cells, index))) is None:
                self.rows_without_score[heading].append(row)
            else:
                self.file.scores.setdefault(name, {})[heading] = score
        if self.captions and not captions:
            raise InputError("%(name)s, row %(row)s has an empty caption.", **where)
        try:
            language = values.language_code(self._text(cells, "language"), self.languages)
        except ValueError as error:
            raise InputError(
                "%(name)s, row %(row)s: %(value)s is not a language code such as zh or en.",
                value=str(error)[:40],
                **where,
            ) from error
        answers = {key: text for index, key in self.answers if (text := text_at(cells, index))}
        rater, origin = self._text(cells, "rater"), values.origin(self._text(cells, "origin"))
        draft = tidy(self._text(cells, "draft"))[:MAX_CAPTION_LENGTH]
        drafted_by = self._text(cells, "drafted_by") or (self.file.name if draft else "")
        for written, role in captions:
            is_reply = self.are_replies or role == PREDICTED or origin == "generated"
            caption, is_whole = self._clean_caption(row, written, is_reply)
            if caption:
                label = Label(
                    row,
                    name,
                    caption,
                    self._tokens(cells, caption) if is_whole and len(captions) == 1 else None,
                    answers,
                    role.partition(":")[2] or language,
                    rater,
                    "generated" if role == PREDICTED else origin,
                    draft,
                    drafted_by[:MAX_DRAFTER_LENGTH],
                )
                self.file.labels.append(label)
                answers = {}  # A row's answers were given once, however many captions it has.

    def _text(self, cells: Sequence[Cell], role: str) -> str:
        return text_at(cells, self.place.get(role))

    def _check_name(self, row: int, cells: Sequence[Cell], has_captions: bool) -> None:
        where = {"name": self.file.name, "row": row}
        name = self.namer.written_name(cells)
        for index in (self.place["file_name"], *(index for index, _ in self.captions)):
            if index < len(cells) and isinstance(cells[index], Retyped):
                raise InputError(
                    "%(name)s, row %(row)s: Excel has turned a name or a caption into %(value)s. "
                    "Format the cell as text and type it again.",
                    value=cells[index],
                    **where,
                )
        if not name or name in _SPREADSHEET_ERRORS:
            raise InputError("%(name)s, row %(row)s has no file name.", **where)
        if len(name) > MAX_NAME_LENGTH:
            raise InputError("%(name)s, row %(row)s has a file name that is too long.", **where)
        is_bare = not has_captions if self.captions else sum(map(bool, cells)) == 1
        if is_bare and self.names_have_suffix and not has_media_suffix(name):
            raise InputError("%(name)s, row %(row)s looks like a note, not a clip.", **where)

    def _captions(self, cells: Sequence[Cell]) -> list[tuple[str, str]]:
        """The row's captions, each with the role of its column."""
        found = []
        for index, role in self.captions:
            cell = cells[index] if index < len(cells) else ""
            if index in self.token_columns:
                cell = join_words(values.tokens(cell) or ())
            elif index in self.list_columns and values.captions(cell) == [cell]:
                cell = _BETWEEN_CAPTIONS.split(str(cell))
            found += [(caption, role) for text in values.captions(cell) if (caption := tidy(text))]
        count = self._text(cells, "reference_count")  # The rest only fill the row.
        return found[: int(count[:6])] if count.isdecimal() else found

    def _tokens(self, cells: Sequence[Cell], caption: str) -> Sequence[str] | None:
        place = self.place.get("tokens", len(cells))
        tokens = values.tokens(cells[place]) if place < len(cells) else None
        if (
            tokens
            and self.checks_tokens
            and fold("".join(tokens)) != fold(caption.replace(" ", ""))
        ):
            return None
        return tokens

    def _clean_caption(self, row: int, written: str, is_reply: bool) -> tuple[str, bool]:
        """The caption, empty if it is left out, and whether the row's tokens are still its own."""
        where = {"name": self.file.name, "row": row}
        caption, removed = clean_reply(written) if is_reply else (written, ())
        for wrapping in removed:
            self.unwrapped_rows[wrapping].append(row)
        if len(caption) > MAX_CAPTION_LENGTH:
            error = Message(
                "%(name)s, row %(row)s has a caption of more than %(limit)s characters.",
                limit=format(MAX_CAPTION_LENGTH, ","),
                **where,
            )
        elif bare := values.without_markers(caption):
            self.marked_rows += [row] * (bare != caption)
            return bare, set(removed) <= {SPECIAL_TOKENS}
        else:
            error = Message("%(name)s, row %(row)s has an empty caption.", **where)
        self.file.problems.append(Problem(row, error))
        return "", False

    def _record_clip(self, row: int, cells: Sequence[Cell]) -> str:
        name, source, part = self.namer.clip_of(row, cells)
        if name not in self.file.clips:
            self.file.clips[name] = _new_clip(row, source, part)
        for index, role in self.facts:
            text = text_at(cells, index)
            is_settled = part and role in ("offset", "duration", "source")
            if text.lower() not in values.NOT_GIVEN and not is_settled:
                self._record_fact(row, name, role, text)
        if digest := self._text(cells, "original_hash"):
            self.file.clips[name].original = (self._text(cells, "original_name"), digest)
        for index, clips in self.ids:
            clips[text_at(cells, index)] = name
        return name

    def _record_fact(self, row: int, name: str, role: str, text: str) -> None:
        where = {"name": self.file.name, "row": row, "column": role, "value": text[:80]}
        clip = self.file.clips[name]
        value: str | float = values.split_name(text) if role == "split" else text
        try:
            if len(text) > _LONGEST_FACT.get(role, MAX_CAPTION_LENGTH):
                raise InputError("%(name)s, row %(row)s: the %(column)s is too long.", **where)
            if role in ("duration", "offset"):
                value = self.namer.seconds(row, role, text)
            earlier = getattr(clip, role)
            if earlier in ("", None):
                setattr(clip, role, value)
            elif str(earlier).casefold() != str(value).casefold() and role != "duration":
                raise InputError(
                    "%(name)s, row %(row)s: the %(column)s %(value)s was left out, "
                    "because an earlier row gives this clip another.",
                    **where,
                )
        except InputError as error:
            problem = Problem(row, error.with_traceback(None))
            if role == "source" and clip.source:
                self.conflicts.append((name, problem))
            else:
                self.file.problems.append(problem)


def _new_clip(row: int, source: str, part: Part | None) -> ClipFacts:
    if part is None:
        return ClipFacts(row, source=source)
    duration = None if part.end is None else round(part.end - part.start, 6)
    return ClipFacts(row, duration=duration, source=source, offset=part.start, part=part)


def _holds_tokens(grid: Grid, index: int) -> bool:
    """Whether each cell is one caption cut into words, and not a list of captions."""
    heading = fold(grid.header[index])
    cells = [values.captions(row.cells[index]) for row in grid.rows[:20] if index < len(row.cells)]
    is_cut = any(len(cell) > 2 for cell in cells) and not Column(grid, index).holds_sentences
    return heading == "tokens" or (is_cut and not heading.endswith("s"))
