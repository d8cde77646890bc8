"""The words that `support` names: where they stand in a text, and which are the commonest.

Needs no model, so pages can use it.
"""

import unicodedata
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence
from itertools import islice
from typing import NamedTuple, TypedDict

import regex

from earmark.text import fluency
from earmark.text.tokens import is_han, words

UNSUPPORTED, OMITTED = "unsupported", "omitted"  # The names of its notes.
COMMONEST = 10

_LETTER = regex.compile(r"[\p{Alphabetic}\p{Nd}\p{Han}]")


class WordCount(TypedDict):
    word: str
    clips: int


class Piece(NamedTuple):
    text: str
    is_marked: bool


def as_written(word: str, text: str) -> str:
    """One of `words(text)`, with the capitals and the spelling that it has in the text."""
    if is_han(word):
        return word
    return next((text[place] for each, place in _located(text) if each == word), word)


def marked(text: str, named: Iterable[str]) -> list[Piece]:
    """The text in pieces, with each occurrence of a named word as a marked one."""
    wanted = {_folded(word) for word in named}
    pieces, end = [], 0
    for word, place in _located(text) if wanted else ():
        if word in wanted and place.start >= end:
            pieces += [Piece(text[end : place.start], False), Piece(text[place], True)]
            end = place.stop
    return [piece for piece in [*pieces, Piece(text[end:], False)] if piece.text]


def commonest(notes: Mapping[str, Sequence[Sequence[str]]]) -> dict[str, list[WordCount]]:
    """For each of its notes that a system has, the words that are named for the most clips."""
    return {name: _most_named(notes[name]) for name in (UNSUPPORTED, OMITTED) if name in notes}


def _most_named(by_clip: Iterable[Sequence[str]]) -> list[WordCount]:
    """Words with the same stem count as one, under their commonest form."""
    forms: dict[frozenset[str], Counter[str]] = defaultdict(Counter)
    for named in by_clip:
        once = {frozenset(fluency.content([word])): word for word in map(_folded, named)}
        for stems, word in once.items():
            forms[stems][word] += 1
    counts = [
        WordCount(word=max(own, key=own.__getitem__), clips=own.total()) for own in forms.values()
    ]
    return sorted(counts, key=lambda each: (-each["clips"], each["word"]))[:COMMONEST]


def _located(text: str) -> Iterator[tuple[str, slice]]:
    """Each of `words(text)` and its place. Words keep every letter, so letters are counted off."""
    letters = (
        character
        for character in regex.finditer(r"\X", text)
        for _ in _LETTER.findall(_folded(character[0]))
    )
    for word in words(text):
        if own := list(islice(letters, len(_LETTER.findall(word)))):
            yield word, slice(own[0].start(), own[-1].end())


def _folded(text: str) -> str:
    return unicodedata.normalize("NFKC", text).lower().replace("’", "'")
