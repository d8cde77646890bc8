"""Reads a table of ratings, as a study exports it or as someone kept it in a spreadsheet."""

import math
import re
from collections import defaultdict
from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from functools import partial
from itertools import zip_longest
from pathlib import Path
from typing import Any

import numpy as np

from earmark.errors import InputError
from earmark.files.choosing import (
    SUSPECT_ROWS,
    Chooser,
    ColumnChoice,
    Doubt,
    Record,
    Table,
    Where,
    headings_of,
    in_series,
    listed,
    one_clip_warning,
    role_among,
)
from earmark.files.grids import Column, Grid, words_in
from earmark.files.headings import RATING_ROLES, SCORE, Aliases, is_bookkeeping
from earmark.files.opening import open_grid
from earmark.files.rating_cells import Captions, RowReader, folded, listed_answers, parse_score
from earmark.files.rating_cells import Spellings as Spellings
from earmark.files.rating_records import Kind, Marking, Rating, Stage, Vote
from earmark.messages import Message

LONGEST_NAME = 10_000
MOST_STEPS = 1_000
OUTLIER_RANGES = 5  # Interquartile ranges beyond the quartiles.
OUTLIER_POINTS = 10  # So that nothing on a scale from 0 to 10 is an outlier.
HIGHEST_SCORE = 100
MOST_CRITERIA = 10

_ROLES = {role: others for own in RATING_ROLES.values() for role, others in own.items()}
_ANY_KIND = Aliases.of_roles(_ROLES)
_ANSWER_ROLES = (SCORE, "choice", "hallucinations", "omissions")
_REQUIRED = ("clip", "system", SCORE, "system_a", "system_b", "choice")
_CODE = re.compile(r"-\d+|9+[6-9]|88+|77+")  # What surveys write for no answer.

Answer = Rating | Vote | Marking
Numbered = list[tuple[int, Answer]]  # Each with its row.


@dataclass(frozen=True)
class RatingsFile:
    ratings: list[Any]  # All of one type: `Rating`, `Vote` or `Marking`.
    marked: set[str]  # Evaluators who failed checks or rushed.
    is_generated: bool
    warnings: list[Message]
    columns: ColumnChoice
    scales: Mapping[str, Sequence[float]] = field(default_factory=dict)
    stopping: Stage = "fixed"
    captions: Captions = field(default_factory=dict)


def read_ratings(
    path: Path,
    encoding: str | None = None,
    mapping: Mapping[str, str] | None = None,
    name: str = "",
    *,
    where: Where | None = None,
    missing: Collection[str] = (),
) -> RatingsFile:
    """Reads and checks the file. Raises a `Question` if it does not say how to read it.

    `mapping` gives roles by heading, `where` chooses rows, and `missing` are the codes for no
    answer. `name` is what messages call the file.
    """
    mapping = mapping or {}
    grid = open_grid(
        path,
        _ANY_KIND.is_heading,
        encoding=encoding,
        name=name,
        mapped=mapping,
        is_content=_names_answers,
    )
    name, reader = grid.name, RowReader(grid.name, not grid.header_row, missing)
    kind = _kind(grid, mapping)
    chooser = _RatingChooser(grid, kind, reader)
    table, criteria = chooser.choose(mapping, where or {}, has_codes=bool(missing))
    columns, warnings = chooser.finish(), table.warnings
    answer_roles = [*criteria.values(), *_ANSWER_ROLES]
    rows = _without_huge_cells(name, table, warnings)
    records = [each for record in rows for each in _one_for_each_answer(name, record, answer_roles)]
    answers: Numbered
    if kind == "scale":
        answers = [(r.row, rating) for r in records for rating in reader.ratings(r, criteria)]
    else:
        read = reader.vote if kind == "pairs" else reader.marking
        answers = [(record.row, read(record)) for record in records]
    if all(answer.is_missing for _, answer in answers):
        raise InputError("%(name)s has no ratings.", name=name)
    checks = (_one_clip, _missing_answers, _outlying_scores, _duplicate_answers, _similar_names)
    return RatingsFile(
        [answer for _, answer in answers],
        marked={
            reader.name(r, "evaluator")
            for r in records
            if r.get("evaluator_marks") and r.get("evaluator")
        },
        is_generated=any(record.get("generated").casefold() == "true" for record in records),
        warnings=warnings + [warning for check in checks for warning in check(name, answers)],
        columns=columns,
        scales=_scales(reader, records, criteria) if kind == "scale" else {},
        stopping=_stage(name, reader, records),
        captions=reader.captions,
    )


def _names_answers(heading: str) -> bool:
    meanings = map(_ANY_KIND.meaning, [heading, *words_in(heading)])
    return any(found and found.role in (*_ANSWER_ROLES, "criterion_score") for found in meanings)


def _kind(grid: Grid, mapping: Mapping[str, str]) -> Kind:
    """Which kind of study the columns show."""
    chooser = Chooser(grid, _ANY_KIND, list(_ROLES))
    chooser.obey(mapping, partial(role_among, _ROLES, _ANY_KIND), one_by_one=_ROLES)
    roles = {*chooser.roles.values(), *(chooser.meanings[c].role for c in chooser.free())}
    has_sides = roles & {"system_a", "system_b"}
    if SCORE in roles and ("system" in roles or (has_sides and "choice" not in roles)):
        return "scale"
    if has_sides or ("choice" in roles and "system" not in roles):
        return "pairs"
    return "errors" if roles & {"hallucinations", "omissions"} else "scale"


class _RatingChooser(Chooser):
    def __init__(self, grid: Grid, kind: Kind, reader: RowReader) -> None:
        self.aliases, self.reader = Aliases.of_roles(RATING_ROLES[kind]), reader
        super().__init__(grid, self.aliases, list(RATING_ROLES[kind]))

    def choose(
        self, mapping: Mapping[str, str], where: Where, *, has_codes: bool
    ) -> tuple[Table, dict[str, str]]:
        """The records and, if each criterion has a column, their roles in those by heading."""
        self.choose_rows(where)
        self.obey(mapping, partial(role_among, self.offered, self.aliases))
        for role in self.offered:
            columns = self.free(role)
            if role.startswith("system") and self.layout.name == "left_right":
                columns = [c for c in columns if not (c.holds_sentences or c.holds_recordings)]
            self.by_heading(role, columns)
        is_wide = SCORE in self.offered and self._choose_criteria()
        for role in filter(self.offered.__contains__, _REQUIRED):
            self.require(role)
        if not self.doubts:
            self._doubt_pooling()
        if not has_codes:
            self._doubt_codes()
        scores = self.having(SCORE)
        criteria = {c.heading: f"score {c.index}" for c in scores if is_wide}
        self.roles |= {column: criteria.get(column.heading, SCORE) for column in scores}
        table = Table(self)
        self.give(SCORE, scores)
        return table, criteria

    def _choose_criteria(self) -> bool:
        """Chooses the columns of scores, and tells whether each is a criterion of its own."""
        if given := self.having(SCORE):
            has_series = any(len(self.having(role)) > 1 for role in self.offered if role != SCORE)
            is_anonymous_series = len(in_series(given)) == 1 and not self.having("evaluator")
            return len(given) > 1 and not has_series and not is_anonymous_series
        known = list(filter(self._holds_scores, self.free("criterion_score")))
        unknown = [
            c for c in self.free("") if not is_bookkeeping(c.heading) and self._holds_scores(c)
        ]
        if unknown and self.is_open(SCORE):
            columns = sorted([*known, *unknown], key=lambda column: column.index)
            text = Message(
                "Which of these columns of numbers are scores: %(found)s?",
                found=listed(headings_of(columns)),
            )
            self.doubt(text, columns, SCORE)
        elif self.is_open(SCORE):
            self.give(SCORE, known)
        return len(self.having("evaluator")) < 2 or len(in_series(known)) > 1

    def _holds_scores(self, column: Column) -> bool:
        """Whether most values are scores. The others are then refused with their row."""
        texts = (text for cell in column.sample for text in listed_answers(cell))
        scores = [parse_score(text) for text in texts if not self.reader.is_missing(text)]
        fitting = [score for score in scores if score is not None and abs(score) <= HIGHEST_SCORE]
        return 2 * len(fitting) > len(scores)

    def _doubt_pooling(self) -> None:
        """Rows that would count as one thing, but that an unread column tells apart."""
        evaluators = self.having("evaluator")
        subject = [c for c, role in self.roles.items() if role and role not in _ANSWER_ROLES]
        caption = [column for column in subject if column not in evaluators]
        unread = [column for column in self.free("", "evaluator") if column not in self.filters]
        is_told = any(self.having(role) for role in ("caption", "item", "caption_a", "item_a"))
        texts = [c for c in unread if c.holds_sentences and not is_told and c.divides(*caption)]
        repeating = [c for c in unread if 1 < len(set(c.texts())) <= len(self.grid.rows) / 2]
        others = [c for c in repeating if c.divides(*subject) and c not in texts]
        if not evaluators:
            others += [c for c in repeating if not c.holds_sentences and c not in others]
        if not (columns := texts + others):
            return
        if evaluators:
            text = Message(
                "Ratings that would be pooled differ in %(found)s. Say what that is, such as the "
                "criterion or the caption, or leave it out to pool them.",
                found=listed(headings_of(columns)),
            )
        else:
            text = Message(
                "It has no evaluator column. Say what these are, or leave them out: %(found)s.",
                found=listed(headings_of(columns)),
            )
        first, *more = columns
        is_criterion = (
            evaluators
            and not (more or texts or first.holds_numbers or is_bookkeeping(first.heading))
            and "criterion" in self.offered
            and len(self.having(SCORE)) == 1
            and self.is_open("criterion")
            and len(set(first.texts())) <= MOST_CRITERIA
        )
        self.doubt(text, columns, "criterion" if is_criterion else "", tells=bool(is_criterion))

    def _doubt_codes(self) -> None:
        """A code for no answer is written like one, and lies apart from all other scores."""
        rows: dict[float, int] = {}  # Each score's first.
        for column in self.having(SCORE):
            for row, cell in zip(self.grid.rows, column.texts(), strict=True):
                for score in map(parse_score, listed_answers(cell)):
                    if score is not None:
                        rows.setdefault(score, row.number)
        alike = [score for score in rows if _CODE.fullmatch(f"{score:g}")]
        others = [score for score in rows if score not in alike] or [0]
        span = max(max(others), 2)
        # On a scale that runs through zero, negative scores mirror the others.
        is_signed = min(others) <= 0 or len(others) == 1 or -max(others) in rows
        lowest = -max(others) - 1 if is_signed else 0
        if codes := [score for score in alike if not lowest <= score <= 5 * span]:
            text = Message(
                "Row %(row)s has the score %(score)s, which looks like a code for no answer. Name "
                "the codes, or “none” if there are none.",
                row=rows[codes[0]],
                score=f"{codes[0]:g}",
            )
            self.doubts.append(Doubt(text, missing=[f"{code:g}" for code in codes]))


def _one_for_each_answer(name: str, record: Record, roles: Sequence[str]) -> Iterator[Record]:
    """The record, or one for each item of its lists of answers and of their evaluators."""
    lists = {role: listed_answers(record[role]) for role in roles if role in record.cells}
    if (count := max(map(len, lists.values()))) > 1 and "evaluator" in record.cells:
        lists["evaluator"] = listed_answers(record["evaluator"])
        if len(lists["evaluator"]) != count:
            raise InputError(
                "%(name)s, row %(row)s has %(count)s answers, but not as many evaluators.",
                name=name,
                row=record.row,
                count=count,
            )
    for items in zip_longest(*lists.values(), fillvalue=""):
        yield Record(record.row, {**record.cells, **dict(zip(lists, items, strict=True))})


def _without_huge_cells(name: str, table: Table, warnings: list[Message]) -> Iterator[Record]:
    for record in table:
        if max(map(len, record.cells.values())) <= LONGEST_NAME:
            yield record
        else:
            where = {"name": name, "row": record.row}
            warnings.append(
                Message("%(name)s, row %(row)s was left out: a cell is far too long.", **where)
            )


def _scales(
    reader: RowReader, records: Iterable[Record], criteria: Mapping[str, str]
) -> dict[str, range]:
    """Each criterion's possible scores, where the file states them."""
    scales = {}
    for record in {record.get("criterion"): record for record in records}.values():
        lowest, highest = (reader.score(record, end) for end in ("lowest_score", "highest_score"))
        if lowest is not None and highest is not None and highest - lowest <= MOST_STEPS:
            for rating in reader.ratings(record, criteria):
                scales[rating.criterion] = range(math.ceil(lowest), math.floor(highest) + 1)
    return scales


def _stage(name: str, reader: RowReader, records: Sequence[Record]) -> Stage:
    stage = reader.stage(records[0])
    for record in records:
        if reader.stage(record) != stage:
            raise InputError(
                "%(name)s, row %(row)s: stopping differs from the rows above. Analyse one study "
                "at a time, or remove that column.",
                name=name,
                row=record.row,
            )
    return stage


def _one_clip(name: str, answers: Numbered) -> Iterator[Message]:
    rows = {row for row, _ in answers}
    if len(rows) >= SUSPECT_ROWS and len({answer.clip for _, answer in answers}) == 1:
        yield one_clip_warning(name, len(rows), answers[0][1].clip)


def _missing_answers(name: str, answers: Numbered) -> Iterator[Message]:
    if rows := [row for row, answer in answers if answer.is_missing]:
        yield Message(
            "%(name)s, row %(row)s: there is no score. Rows like this count as missing ratings: "
            "%(count)s in all.",
            name=name,
            row=rows[0],
            count=len(rows),
        )
    markings = [(row, answer) for row, answer in answers if isinstance(answer, Marking)]
    for error in ("hallucinations", "omissions"):
        blank = [(row, each) for row, each in markings if getattr(each, error) is None]
        rows = [row for row, each in blank if not each.is_missing]
        if rows and len(blank) < len(markings):
            yield Message(
                "%(name)s, row %(row)s: the count of %(column)s is empty. Rows like this are left "
                "out of that rate: %(count)s in all. Write 0 where there were none.",
                name=name,
                row=rows[0],
                column=error,
                count=len(rows),
            )


def _outlying_scores(name: str, answers: Numbered) -> Iterator[Message]:
    """Warns of typing errors."""
    by_criterion = defaultdict(list)
    for row, answer in answers:
        if isinstance(answer, Rating) and answer.score is not None:
            by_criterion[answer.criterion].append((row, answer.score))
    for scores in by_criterion.values():
        low, high = np.quantile([score for _, score in scores], [0.25, 0.75], method="nearest")
        margin = max(OUTLIER_RANGES * (high - low), OUTLIER_POINTS)
        lowest, highest = float(low - margin), float(high + margin)
        if outliers := [(row, score) for row, score in scores if not lowest <= score <= highest]:
            yield Message(
                "%(name)s, row %(row)s: the score %(score)s is far from the others. Rows like this "
                "are counted: %(count)s in all. If it means “no answer”, leave the cell empty.",
                name=name,
                row=outliers[0][0],
                score=f"{outliers[0][1]:g}",
                count=len(outliers),
            )


def _subject(answer: Answer) -> tuple[object, ...]:
    """Who was asked what."""
    if isinstance(answer, Vote):
        sides = [(answer.system_a, answer.caption_a), (answer.system_b, answer.caption_b)]
        return answer.clip, answer.evaluator, *sorted(sides)
    criterion = answer.criterion if isinstance(answer, Rating) else ""
    return answer.clip, answer.evaluator, answer.system, answer.item, criterion


def _duplicate_answers(name: str, answers: Numbered) -> Iterator[Message]:
    first_rows: dict[tuple[object, ...], int] = {}
    rows = {
        row
        for row, answer in answers
        if answer.evaluator
        and not answer.is_missing
        and first_rows.setdefault(_subject(answer), row) != row
    }
    if rows and isinstance(answers[0][1], Vote):
        yield Message(
            "%(name)s, row %(row)s: this evaluator has already voted on this pair. Rows like this "
            "count as further votes: %(count)s in all.",
            name=name,
            row=min(rows),
            count=len(rows),
        )
    elif rows:
        yield Message(
            "%(name)s, row %(row)s: this evaluator has already scored this caption. Rows like this "
            "count as further ratings of it: %(count)s in all. If two references have the same "
            "text, tell them apart with an item column.",
            name=name,
            row=min(rows),
            count=len(rows),
        )


def _similar_names(name: str, answers: Numbered) -> Iterator[Message]:
    for column in ("clip", "system", "evaluator", "criterion"):
        fields = [f for f in (column, f"{column}_a", f"{column}_b") if hasattr(answers[0][1], f)]
        spellings: dict[str, str] = {}
        for row, value in ((row, getattr(answer, f)) for row, answer in answers for f in fields):
            if (earlier := spellings.setdefault(folded(value) or value, value)) != value:
                yield Message(
                    "%(name)s, row %(row)s: the %(column)s “%(value)s” is not counted as the same "
                    "as “%(earlier)s”. If it is, spell it the same.",
                    name=name,
                    row=row,
                    column=column,
                    value=value,
                    earlier=earlier,
                )
                break
