"""Turns the rows of a label file into captions and facts about clips."""

from collections.abc import Container, Sequence

from annotation.formats import values
from annotation.formats.columns import (
    ANSWER,
    CLIP_ROLES,
    is_caption,
    layout_of,
)
from annotation.formats.contents import ClipFacts, Label, LabelFile
from annotation.formats.grids import Cell, Grid, Problem, Retyped, fold, text_at, tidy
from annotation.formats.names import has_media_suffix
from ml.errors import InputError

MAX_CAPTION_LENGTH = 10_000
MAX_NAME_LENGTH = 500
_LONGEST_FACT = {"split": 100, "scene": 200}
_SPREADSHEET_ERRORS = frozenset(["#NAME?", "#REF!", "#VALUE!", "#N/A", "#DIV/0!"])


class RowReader:
    def __init__(self, grid: Grid, roles: Sequence[str], real_names: Container[str]) -> None:
        self.real_names = real_names
        self.file = LabelFile(
            grid.name, layout_of(grid, roles), roles, problems=list(grid.problems)
        )
        self.place = {role: index for index, role in enumerate(roles)}
        self.captions = [(i, r.partition(":")[2]) for i, r in enumerate(roles) if is_caption(r)]
        self.answers = [(i, r[len(ANSWER) :]) for i, r in enumerate(roles) if r.startswith(ANSWER)]
        self.facts = [(self.place[role], role) for role in CLIP_ROLES if role in self.place]
        self.youtube = fold(grid.header[self.place["file_name"]]) in ("youtubeid", "ytid")
        names = [text_at(row.cells, self.place["file_name"]) for row in grid.rows[:100]]
        self.names_have_suffix = any(map(has_media_suffix, names))

    def read(self, row: int, cells: Sequence[Cell]) -> None:
        where = {"name": self.file.name, "row": row}
        name = text_at(cells, self.place["file_name"])
        captions = self._captions(cells)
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
        is_bare = not captions if self.captions else sum(map(bool, cells)) == 1
        if is_bare and self.names_have_suffix and not has_media_suffix(name):
            raise InputError("%(name)s, row %(row)s looks like a note, not a clip.", **where)
        name = self._note_clip(row, name, cells)
        if self.captions and not captions:
            raise InputError("%(name)s, row %(row)s has an empty caption.", **where)
        try:
            language = values.language_code(text_at(cells, self.place.get("language")))
        except ValueError as error:
            raise InputError(
                "%(name)s, row %(row)s: %(value)s is not a language code such as zh or en.",
                value=str(error)[:40],
                **where,
            ) from error
        answers = {key: text for index, key in self.answers if (text := text_at(cells, index))}
        rater = text_at(cells, self.place.get("rater"))
        origin = text_at(cells, self.place.get("origin"))
        place = self.place.get("tokens", len(cells))
        tokens = values.tokens(cells[place]) if place < len(cells) and len(captions) == 1 else None
        for caption, own_language in captions:
            if self._is_usable(row, caption):
                self.file.labels.append(
                    Label(
                        row, name, caption, tokens, answers, own_language or language, rater, origin
                    )
                )
                answers = {}  # A row's answers were given once, however many captions it has.

    def _captions(self, cells: Sequence[Cell]) -> list[tuple[str, str]]:
        found = []
        for index, language in self.captions:
            cell = cells[index] if index < len(cells) else ""
            texts = [cell] if isinstance(cell, str) else cell
            found += [(caption, language) for text in texts if (caption := tidy(text))]
        return found

    def _is_usable(self, row: int, caption: str) -> bool:
        if len(caption) <= MAX_CAPTION_LENGTH:
            return True
        error = InputError(
            "%(name)s, row %(row)s has a caption of more than %(limit)s characters.",
            name=self.file.name,
            row=row,
            limit=format(MAX_CAPTION_LENGTH, ","),
        )
        self.file.problems.append(Problem(row, error))
        return False

    def _note_clip(self, row: int, name: str, cells: Sequence[Cell]) -> str:
        written, source = cells[self.place["file_name"]], ""
        if self.youtube:
            source = f"https://www.youtube.com/watch?v={name}"
            name = f"Y{name}.wav"
        elif isinstance(written, str) and written in self.real_names:
            name = written
        if name not in self.file.clips:
            self.file.clips[name] = ClipFacts(row, source=source)
        for index, role in self.facts:
            text = text_at(cells, index)
            if text.lower() not in values.NOT_GIVEN:
                self._note_fact(row, name, role, text)
        return name

    def _note_fact(self, row: int, name: str, role: str, text: str) -> None:
        where = {"name": self.file.name, "row": row, "column": role, "value": text[:80]}
        clip = self.file.clips[name]
        if len(text) > _LONGEST_FACT.get(role, MAX_CAPTION_LENGTH):
            error = InputError("%(name)s, row %(row)s: the %(column)s is too long.", **where)
            self.file.problems.append(Problem(row, error))
            return
        try:
            value = values.seconds(text) if role in ("duration", "offset") else text
        except ValueError:
            error = InputError(
                "%(name)s, row %(row)s: the %(column)s %(value)s was left out. "
                "Write seconds with a decimal point and no other marks.",
                **where,
            )
            self.file.problems.append(Problem(row, error))
            return
        value = values.split_name(text) if role == "split" else value
        if getattr(clip, role) in ("", None):
            setattr(clip, role, value)
        elif getattr(clip, role) != value and role != "duration":
            error = InputError(
                "%(name)s, row %(row)s: the %(column)s %(value)s was left out, "
                "because an earlier row gives this clip another.",
                **where,
            )
            self.file.problems.append(Problem(row, error))
