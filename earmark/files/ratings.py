"""Reads a table of ratings, as a study exports it or as someone kept it in a spreadsheet."""

import math
import re
from collections import defaultdict
from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from itertools import zip_longest
from pathlib import Path
from typing import Any, cast, get_args

import numpy as np

from earmark.errors import InputError
from earmark.files.choosing import (
    Chooser,
    ColumnChoice,
    Doubt,
    Record,
    Where,
    in_series,
    warn_if_one_clip,
)
from earmark.files.grids import Column, Grid, in_row, words_in
from earmark.files.headings import RATING_ROLES, SCORE, Aliases, KindName, is_bookkeeping
from earmark.files.opening import open_grid
from earmark.files.rating_cells import Captions, RatingReader, folded, listed_answers, parse_score
from earmark.files.rating_records import Marking, ScaleRating, Stage, Vote
from earmark.messages import Message, phrase

LONGEST_NAME = 10_000
MOST_STEPS = 1_000
OUTLIER_RANGES = 5  # Interquartile ranges beyond the quartiles.
OUTLIER_POINTS = 10  # So that nothing on a scale from 0 to 10 is an outlier.
HIGHEST_SCORE = 100
MOST_CRITERIA = 10

_ROLES = {role: others for own in RATING_ROLES.values() for role, others in own.items()}
_ANY_KIND = Aliases.of_roles(_ROLES)
_ANSWER_ROLES = (SCORE, "choice", "hallucinations", "omissions")
_REQUIRED = ("clip", SCORE, "system_a", "system_b", "choice")
_CODE = re.compile(r"-\d+|9+[6-9]|88+|77+")  # What surveys write for no answer.
_NO_EVALUATOR = phrase("It has no evaluator column. Name or leave out: %(found)s.")
_NO_SYSTEM = phrase(
    "It has no system column. Choose or add one. If each system has a column of its own, first "
    "make a row for each rating, with the system's name under system and the rating under score."
)
_POOLED = phrase(
    "Ratings that would be pooled differ in %(found)s. Say what that is, such as the criterion or "
    "the caption, or leave it out to pool them."
)

Answer = ScaleRating | Vote | Marking
Numbered = list[tuple[int, Answer]]  # Each with its row.
Remarks = Iterator[tuple[int, Message]]


@dataclass(frozen=True)
class RatingsFile:
    ratings: list[Any]  # All of one type: `ScaleRating`, `Vote` or `Marking`.
    marked: set[str]  # Evaluators who failed checks or rushed.
    is_generated: bool
    warnings: list[Message]
    columns: ColumnChoice
    scales: Mapping[str, Sequence[float]]  # Each criterion's possible scores, if the file has them.
    stopping: Stage
    captions: Captions


def read_ratings(
    path: Path,
    encoding: str | None = None,
    mapping: Mapping[str, str] | None = None,
    name: str = "",
    *,
    where: Where | None = None,
    missing: Collection[str] = (),
) -> RatingsFile:
    """Reads and checks the file. Raises an `AmbiguousFileError` if it does not say how to read it.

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
        is_content=_is_answer,
    )
    if not grid.rows:
        raise InputError("%(name)s has no ratings.", name=grid.name)
    kind, reader = _kind(grid, mapping), RatingReader(not grid.header_row, missing)
    chooser = _RatingChooser(grid, kind, reader)
    records, criteria = chooser.choose(mapping, where or {}, has_codes=bool(missing))
    columns = chooser.finish()
    answers: Numbered = []
    scales: dict[str, range] = {}
    marked, stage = set(), ""
    for record in records:
        if max(map(len, record.values())) > LONGEST_NAME:
            grid.report(record.row, Message("a cell is far too long, so the row was left out."))
            continue
        try:
            found = list(_answers(record, kind, reader, criteria))
            stage = _stage(record, stage)
            scales |= _scales(record, found, reader)
        except InputError as error:
            raise in_row(grid.name, record.row, error) from error
        answers += [(record.row, answer) for answer in found]
        marked |= {each.evaluator for each in found if record["evaluator_marks"]} - {""}
    if all(answer.is_missing for _, answer in answers):
        raise InputError("%(name)s has no ratings.", name=grid.name)
    warn_if_one_clip(grid, {row: answer.clip for row, answer in answers})
    for check in (_missing_answers, _outlying_scores, _duplicate_answers, _similar_names):
        grid.warn_of_rows(check(answers))
    is_generated = any(record["generated"].casefold() == "true" for record in records)
    ratings, warnings = [answer for _, answer in answers], grid.all_warnings()
    stopping, captions = cast(Stage, stage), reader.captions
    return RatingsFile(ratings, marked, is_generated, warnings, columns, scales, stopping, captions)


def _is_answer(heading: str) -> bool:
    roles = map(_ANY_KIND.role, [heading, *words_in(heading)])
    return any(role in (*_ANSWER_ROLES, "criterion_score") for role in roles)


def _kind(grid: Grid, mapping: Mapping[str, str]) -> KindName:
    """Which kind of study the columns show."""
    chooser = Chooser(grid, _ANY_KIND, list(_ROLES))
    chooser.obey(mapping, one_by_one=_ROLES)
    roles = {*chooser.roles.values(), *(chooser.meanings[c].role for c in chooser.free())}
    has_sides = roles & {"system_a", "system_b"}
    if SCORE in roles and ("system" in roles or (has_sides and "choice" not in roles)):
        return "scale"
    if has_sides or ("choice" in roles and "system" not in roles):
        return "pairs"
    return "errors" if roles & {"hallucinations", "omissions"} else "scale"


class _RatingChooser(Chooser):
    def __init__(self, grid: Grid, kind: KindName, reader: RatingReader) -> None:
        super().__init__(grid, Aliases.of_roles(RATING_ROLES[kind]), list(RATING_ROLES[kind]))
        self.reader = reader

    def choose(
        self, mapping: Mapping[str, str], where: Where, *, has_codes: bool
    ) -> tuple[list[Record], dict[str, str]]:
        """The records and, if each criterion has a column, their roles in those by heading."""
        self.choose_rows(where)
        self.obey(mapping)
        for role in self.offered:
            columns = self.free(role)
            if role.startswith("system") and self.layout.name == "left_right":
                columns = [c for c in columns if not (c.holds_sentences or c.holds_recordings)]
            self.by_heading(role, columns)
        is_wide = SCORE in self.offered and self._choose_criteria()
        if "system" in self.offered and self.is_open("system"):
            self.doubt(_NO_SYSTEM, (), "system")
        for role in filter(self.offered.__contains__, _REQUIRED):
            self.require(role)
        if not self.doubts:
            self._doubt_pooling()
        if not has_codes:
            self._doubt_codes()
        scores = self.having(SCORE)
        criteria = {c.heading: f"score {c.index}" for c in scores if is_wide}
        self.roles |= {column: criteria.get(column.heading, SCORE) for column in scores}
        records = self.records()
        self.give(SCORE, scores)
        return records, criteria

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
            text = phrase("Which of these columns of numbers are scores: %(found)s?")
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
        first, *more = columns
        text = _POOLED if evaluators else _NO_EVALUATOR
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


def _answers(
    record: Record, kind: KindName, reader: RatingReader, criteria: Mapping[str, str]
) -> Iterator[Answer]:
    """The row's answers. Its cells may hold lists of answers, and then of their evaluators."""
    roles = [role for role in (*criteria.values(), *_ANSWER_ROLES) if role in record]
    lists = {role: listed_answers(record[role]) for role in roles}
    if (count := max(map(len, lists.values()))) > 1 and "evaluator" in record:
        lists["evaluator"] = listed_answers(record["evaluator"])
        if len(lists["evaluator"]) != count:
            raise InputError("it has %(count)s answers, but not as many evaluators.", count=count)
    for items in zip_longest(*lists.values(), fillvalue=""):
        one = Record(record.row, record | dict(zip(lists, items, strict=True)))
        if kind == "scale":
            yield from reader.ratings(one, criteria)
        else:
            yield reader.vote(one) if kind == "pairs" else reader.marking(one)


def _scales(record: Record, answers: Iterable[Answer], reader: RatingReader) -> dict[str, range]:
    lowest, highest = reader.score(record["lowest_score"]), reader.score(record["highest_score"])
    if lowest is None or highest is None or highest - lowest > MOST_STEPS:
        return {}
    scale = range(math.ceil(lowest), math.floor(highest) + 1)
    return {answer.criterion: scale for answer in answers if isinstance(answer, ScaleRating)}


def _stage(record: Record, above: str) -> str:
    if (stage := folded(record["stopping"]) or "fixed") not in get_args(Stage):
        raise InputError("stopping is “%(text)s”, not fixed, interim or final.", text=stage[:40])
    if above not in ("", stage):
        raise InputError("stopping differs from the rows above. Analyse one study at a time.")
    return stage


def _missing_answers(answers: Numbered) -> Remarks:
    no_score = Message("there is no score, so the rating counts as missing.")
    yield from ((row, no_score) for row, answer in answers if answer.is_missing)
    for error in ("hallucinations", "omissions"):
        counts = [(row, getattr(each, error, None)) for row, each in answers if not each.is_missing]
        if any(count is not None for _, count in counts):
            text = phrase("the count of %(column)s is empty, so it is left out. Write 0 for none.")
            yield from ((row, Message(text, column=error)) for row, n in counts if n is None)


def _outlying_scores(answers: Numbered) -> Remarks:
    """Finds typing errors."""
    by_criterion = defaultdict(list)
    for row, answer in answers:
        if isinstance(answer, ScaleRating) and answer.score is not None:
            by_criterion[answer.criterion].append((row, answer.score))
    text = phrase("the score %(score)s is far from the others, and was counted all the same.")
    for scores in by_criterion.values():
        low, high = np.quantile([score for _, score in scores], [0.25, 0.75], method="nearest")
        margin = max(OUTLIER_RANGES * (high - low), OUTLIER_POINTS)
        lowest, highest = float(low - margin), float(high + margin)
        outliers = [(row, score) for row, score in scores if not lowest <= score <= highest]
        yield from ((row, Message(text, score=f"{outliers[0][1]:g}")) for row, _ in outliers)


def _duplicate_answers(answers: Numbered) -> Remarks:
    voted = Message("this evaluator has already voted on this pair. Both votes count.")
    scored = Message(
        "this evaluator has already scored this caption. Both ratings count. If two references "
        "have the same text, tell them apart with an item column."
    )
    first_rows: dict[tuple[object, ...], int] = {}
    for row, each in answers:
        if isinstance(each, Vote):
            sides = (each.system_a, each.caption_a), (each.system_b, each.caption_b)
            asked: Sequence[object] = sorted(sides)
        else:
            asked = each.system, each.item, getattr(each, "criterion", "")
        key = (each.clip, each.evaluator, *asked)
        if each.evaluator and not each.is_missing and first_rows.setdefault(key, row) != row:
            yield row, voted if isinstance(each, Vote) else scored


def _similar_names(answers: Numbered) -> Remarks:
    text = phrase("the %(column)s “%(value)s” counts apart from “%(earlier)s”. Is it misspelt?")
    for column in ("clip", "system", "evaluator", "criterion"):
        fields = [f for f in (column, f"{column}_a", f"{column}_b") if hasattr(answers[0][1], f)]
        names = [(row, getattr(answer, f)) for row, answer in answers for f in fields]
        spellings: dict[str, str] = {}
        remark = None
        for row, name in names:
            if (earlier := spellings.setdefault(folded(name) or name, name)) != name:
                remark = remark or Message(text, column=column, value=name, earlier=earlier)
                yield row, remark
