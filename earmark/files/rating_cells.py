"""Turns one row of a ratings table into ratings, a vote or a marking."""

import re
import unicodedata
from collections.abc import Collection, Iterator, Mapping
from functools import lru_cache, partial

from earmark.errors import InputError
from earmark.files.choosing import Record
from earmark.files.grids import fold
from earmark.files.rating_records import HUMAN, Choice, Marking, ScaleRating, Vote
from earmark.messages import phrase
from earmark.text.tokens import words

_NO_SCORE = {"", "-", "na", "n/a", "#n/a", "nan", "none", "null"}
_CANNOT_TELL = re.compile(
    "(i)?(cant|cannot|couldnt)(tell|say|decide|judge)|(i)?(dont|donot)know|unsure|notsure|unknown"
    "|undecided|skip(ped)?|不确定|不知道|无法判断"
)
MOST_WORDS = 10_000

folded = lru_cache(maxsize=4096)(partial(fold, with_note=True))
_words = lru_cache(maxsize=65_536)(words)  # Each evaluator repeats the caption.
Captions = dict[tuple[str, str, str], str]  # Texts by clip, system and item.

# Three decimals could be thousands and are refused, except in 3,000, which can only mean 3.
_PLAIN = r"0[.,]\d+|\d{1,6}([.,](\d{1,2}|000+|\d{4,}))?"
_NUMBER = rf"(?P<number>[+-]?(\d([.,]\d+)?[eE][+-]?0*[0-5]|{_PLAIN}))"
_LABEL = r"[^\W\d][^\d]*"
# A number, alone or with its label: `4`, `4 - Good`, `Good (4)`.
_SCORES = [
    re.compile(pattern)
    for pattern in (rf"{_NUMBER}(分| ?/ ?\d+|[\s.:=()–—-]+{_LABEL})?", rf"{_LABEL}\({_NUMBER}\)")
]
_THREE_DECIMALS = re.compile(r"-?\d{1,6}\.\d{3}")
# Numbers are refused: 1 means a in some files and b in others.
_CHOICES: dict[Choice, re.Pattern[str]] = {
    "a": re.compile("(system|model|caption)?a(isbetter)?|left|first|左边?"),
    "b": re.compile("(system|model|caption)?b(isbetter)?|right|second|右边?"),
    "equal": re.compile(
        "equal|(tie|both)(bothbad|bad|good)?|draw|(aboutthe)?same|neither|nopreference"
        "|相同|一样好?|相当|平局?"
    ),
}


class Spellings(dict[str, str]):
    """Maps texts that differ only in spacing or Unicode form to the first of them seen."""

    def __missing__(self, text: str) -> str:
        plain = " ".join(unicodedata.normalize("NFKC", text).split())
        self[text] = self.setdefault(plain, text)
        return self[text]


@lru_cache(maxsize=4096)
def parse_score(text: str) -> float | None:
    """The number in a cell, or None if it does not hold one."""
    text = unicodedata.normalize("NFKC", text).replace("−", "-")
    match = _SCORES[0].fullmatch(text) or _SCORES[1].fullmatch(text)
    return match and float(match["number"].replace(",", "."))


class RatingReader:
    """`missing` are the codes for no answer. In a document (JSON, YAML), 1.234 is a decimal."""

    def __init__(self, is_document: bool, missing: Collection[str]) -> None:
        self.captions: Captions = {}  # Those of the rows read so far.
        self._is_document, self._spellings = is_document, Spellings()
        self._missing = {*map(str.casefold, missing), *map(parse_score, missing)} - {None}

    def is_missing(self, text: str) -> bool:
        return _is_blank(text) or not self._missing.isdisjoint([text.casefold(), parse_score(text)])

    def ratings(self, record: Record, criteria: Mapping[str, str]) -> Iterator[ScaleRating]:
        """A rating for each of `criteria`, which has their roles by name, or else the row's one."""
        caption, source = self._caption(record), record["source"]
        for criterion, role in criteria.items() or [(record["criterion"], "score")]:
            yield ScaleRating(
                *caption, self.score(record[role]), self._spellings[criterion], source
            )

    def vote(self, record: Record) -> Vote:
        clip, a, item_a, evaluator = self._caption(record, "_a")
        _, b, item_b, _ = self._caption(record, "_b")
        first, second = (self._spellings[record[side]] for side in ("caption_a", "caption_b"))
        choice = self._choice(record["choice"], a, b)
        return Vote(clip, evaluator, a, b, first, second, choice, item_a, item_b, record["source"])

    def marking(self, record: Record) -> Marking:
        if (length := self._count(record, "words")) is None:
            if "words" in record and "caption" not in record:  # Others would get its errors.
                raise InputError("the %(column)s is empty.", column="words")
            length = len(_words(record["caption"]))
        errors = self._count(record, "hallucinations"), self._count(record, "omissions")
        marked = _positions(record["marked_words"], length) if "marked_words" in record else None
        return Marking(*self._caption(record), length, *errors, marked, record["source"])

    def score(self, text: str) -> float | None:
        if self.is_missing(text):
            return None
        if self._is_document and _THREE_DECIMALS.fullmatch(text):
            return float(text)
        if (score := parse_score(text)) is None:
            raise InputError("“%(text)s” is not a score such as 3 or 2.5.", text=text[:40])
        return score

    def _name(self, record: Record, column: str) -> str:
        if column in record and not record[column]:
            raise InputError("the %(column)s is empty.", column=column)
        return self._spellings[record[column]]

    def _caption(self, record: Record, side: str = "") -> tuple[str, str, str, str]:
        """The clip, the system, the item and the evaluator. `side` ends a pair's headings."""
        clip, system = self._name(record, "clip"), self._name(record, f"system{side}")
        system, text = HUMAN if folded(system) == HUMAN else system, record[f"caption{side}"]
        item = self._name(record, f"item{side}") or self._spellings[text]
        if f"caption{side}" in record:
            self.captions.setdefault((clip, system, item), text)
        return clip, system, item, self._name(record, "evaluator")

    def _choice(self, text: str, a: str, b: str) -> Choice | None:
        if self.is_missing(text):
            return None
        plain = "equal" if text in ("=", "＝") else folded(text)
        for choice, pattern in _CHOICES.items():
            if pattern.fullmatch(plain):
                return choice
        if (plain == folded(a)) != (plain == folded(b)):  # The winner is named.
            return "a" if plain == folded(a) else "b"
        raise InputError("“%(text)s” is not a choice: a, b, equal or empty.", text=text[:40])

    def _count(self, record: Record, column: str) -> int | None:
        if folded(text := record[column]) == "none":  # As a count of errors, this is an answer.
            return 0
        if self.is_missing(text):
            return None
        count = parse_score(text)
        if count is None or not count.is_integer() or not 0 <= count <= MOST_WORDS:
            details = {"text": text[:40], "column": column}
            raise InputError("“%(text)s” is not a count of %(column)s, such as 0 or 2.", **details)
        return int(count)


def _positions(text: str, length: int) -> tuple[int, ...]:
    numbers = [] if _is_blank(text) else map(parse_score, re.split(r"[\s;]+|,\s+", text))
    positions = [int(n) - 1 if n and n.is_integer() else -1 for n in numbers]
    if not all(0 <= position < length for position in positions):
        cause = phrase("“%(text)s” are not positions among %(count)s words, from 1, as in 2 3 7.")
        raise InputError(cause, text=text[:40], count=length)
    return tuple(sorted(set(positions)))


def listed_answers(text: str) -> list[str]:
    """The answers in a cell that may hold a list, as `[4, 5]` or `a, b` does. `2,5` is one."""
    if text.startswith("[") and text.endswith("]"):
        return [item.strip(" '\"") for item in text[1:-1].split(",")]
    items = [item.strip() for item in f"{text} ".split(", ")]
    is_list = all(" " not in item or _is_blank(item) for item in items)
    return items if is_list else [text]


@lru_cache(maxsize=4096)
def _is_blank(text: str) -> bool:
    is_empty = unicodedata.normalize("NFKC", text).casefold() in _NO_SCORE
    return is_empty or bool(_CANNOT_TELL.fullmatch(folded(text)))
