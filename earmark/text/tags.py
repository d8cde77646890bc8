"""Splits free-text answers into tags, and normalises spelling variants of one tag.

The rules only undo differences of wording. Whether 说话 and 讲话 are one sound is a judgment, which
is left to the merge table.
"""

import functools
import unicodedata
from typing import NamedTuple

import regex

MAX_LENGTH = 200

_QUOTES = regex.compile(r"[\"“”‘「」『』《》]")
_SEPARATOR = regex.compile(
    r"""
      [,;:!?、。/|+&()\[\]【】…·•\r\n\t] | \.(?!\d)
    | (?<=\p{Han})\s+ | \s+(?=\p{Han}) | \s-+\s
    | \b(?:and|as\ well\ as)\b | 以及 | 还有
    | (?<=[声音响乐]的?)(?:和(?![谐缓蔼])|与|及(?!时)|跟(?![鞋着随]))
    """,
    regex.VERBOSE,
)
# 医生和病人 are two sources, but 医生和病人对话 is one sound.
_BETWEEN_SOURCES = regex.compile(r"(?<![温柔缓平祥暖])和|(?<!参)与|及(?!时)|(?<![高鞋脚后])跟")

_SOUND = r"(?:声音|声响|响声|声)"
_FILLER = regex.compile(
    rf"""
      ^(?:和(?![谐缓蔼])|及(?!时)|有(?=人|\p{{Han}}+声))?
       (?:人的(?!{_SOUND}$)|人(?![民来造山的声们群员工类物体流为多很少行]|发出|$)在?)?
    | (?<=.)等等?$
    """,
    regex.VERBOSE,
)
_ENGLISH_FILLER = regex.compile(r"^(?:there (?:is|are) )?(?:(?:an?|the|some) )?")
# The words around an answer that is a whole sentence: 对话声由医生发出, 有人在病房里说话.
_SENTENCE_FILLERS = {
    "sources": regex.compile(
        r"^.*(?:(?<![自理路])由|是|来自于?)(?=.)|(?<=.)所?发出.*$"
        r"|^(?:.*\b(?:made|produced|comes?|coming) )?(?:by|from) "
    ),
    "location": regex.compile(
        r"^.*?在(?=[^在]+[里内](?![容科]))|^在(?=.)|(?<=..)[里内](?![容科]).*$|(?<=..)[中上]$"
        r"|^(?:in|at|on|inside) "
    ),
}

_SOUND_WORDS = regex.compile(
    rf"(?<=.)(?:发出)?的?(?<!声){_SOUND}$|^sounds? of (?:(?:an?|the) )?|(?<=.) sounds?$"
)
_PARTICLES = regex.compile(r"(?<=.)[的们]")
_LATIN_WORD = regex.compile(r"[a-z]{3,}")
_PLURAL = regex.compile(r"(?<=ss|sh|ch|x|zz)es$|(?<=..[^isu])s$")
_IRREGULAR = {
    "buses": "bus",
    "children": "child",
    "echoes": "echo",
    "feet": "foot",
    "geese": "goose",
    "knives": "knife",
    "leaves": "leaf",
    "men": "man",
    "mice": "mouse",
    "people": "person",
    "teeth": "tooth",
    "wolves": "wolf",
    "women": "woman",
}


class Tag(NamedTuple):
    key: str  # Equal for plain variants. Never shown, and never stored: the rules may improve.
    name: str  # Without the words around it: 人的对话声 is named 对话声.
    spelling: str  # As the rater had it.


def split_answer(answer: str, question: str = "") -> list[Tag]:
    """The tags of one answer. `sources` and `location` have further rules of their own."""
    pieces = _SEPARATOR.split(_normalised(answer))
    if question == "sources":
        pieces = [part for piece in pieces for part in _BETWEEN_SOURCES.split(piece)]
    tags = (read_tag(piece, question) for piece in pieces)
    return [tag for tag in tags if any(map(str.isalnum, tag.key))]


@functools.lru_cache(maxsize=2**15)
def read_tag(text: str, question: str = "") -> Tag:
    """Parses one tag into its key, its name and its spelling."""
    name = spelling = " ".join(_normalised(text).split())[:MAX_LENGTH]
    # Trimmed until nothing more comes off, so that a tag's name always reads as that same tag.
    while (shorter := _trim(name, question)) != name:
        name = shorter
    return Tag(_key(name), name, spelling)


def _trim(name: str, question: str) -> str:
    if filler := _SENTENCE_FILLERS.get(question):
        name = filler.sub("", name)
    return _ENGLISH_FILLER.sub("", _FILLER.sub("", name)).strip("-*~' ")


def _normalised(text: str) -> str:
    return _QUOTES.sub("", unicodedata.normalize("NFKC", text).lower()).replace("’", "'")


def _key(name: str) -> str:
    if regex.fullmatch(_SOUND, name):
        return "声"
    bare = _PARTICLES.sub("", _SOUND_WORDS.sub("", name)).replace("-", " ")
    return _LATIN_WORD.sub(lambda word: _singular(word[0]), bare)


def _singular(word: str) -> str:
    """The same for a noun and its plural, though not always a word: "movies" gives "movy"."""
    stem = _IRREGULAR.get(word) or _PLURAL.sub("", word)
    return f"{stem[:-2]}y" if stem.endswith("ie") else stem
