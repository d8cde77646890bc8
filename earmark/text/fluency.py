"""A caption's content words, and two faults that embeddings miss: bad grammar and repetition.

The word lists are the function words of English and Chinese, not words about sounds.
"""

import functools
from collections.abc import Sequence
from itertools import pairwise

from earmark.text.tokens import is_han


def _set(words: str) -> frozenset[str]:
    return frozenset(words.split())


_ARTICLES = _set("a an the")
_COPULAS = _set("is are was were")
_CONJUNCTIONS = _set("and or but as")
_PREPOSITIONS = _set("of with at into onto from for")
_PARTICLES = _set("in on to by off up down out over")  # A sentence may end in one: "passes by".
_CHINESE_CONJUNCTIONS = _set("和 与 及 以及 或 或者 并 并且 而且 还有 然后 同时 伴有 伴随 伴随着")

_CANNOT_END = (
    _ARTICLES
    | _COPULAS
    | _CONJUNCTIONS
    | _PREPOSITIONS
    | _CHINESE_CONJUNCTIONS
    | _set("while then being its their 在 有 是 把 被 从 一个 一些 正在")
)
_STOP_WORDS = (
    _CANNOT_END
    | _PARTICLES
    | _set("it be been has have his her that this there some")
    | _set("的 地 得 了 着 里 中 也 还 这 那 声 声音")  # 声 only turns an action into its sound.
)
_CANNOT_FOLLOW = {
    **dict.fromkeys(
        _ARTICLES, _ARTICLES | _COPULAS | _CONJUNCTIONS | _PREPOSITIONS | _set("in on to")
    ),
    **dict.fromkeys(_COPULAS | {"being"}, _COPULAS | _set("and while")),
    **dict.fromkeys(_set("的 和 与 及 以及"), _set("的")),
}
_IDIOMS = [[word, "a", "while"] for word in ("for", "after", "in", "quite")]


def content(words: Sequence[str]) -> set[str]:
    """The stems of the content words; for Chinese their characters, however it was segmented."""
    units = (unit for stem in _stems(words) for unit in (stem if is_han(stem) else [stem]))
    return set(units) - _STOP_WORDS


def repeated_share(words: Sequence[str]) -> float:
    """The share of content words that repeat an earlier one."""
    stems = _stems(words)
    return 1 - len(set(stems)) / len(stems) if stems else 0.0


def is_broken(words: Sequence[str]) -> bool:
    """Whether the caption stops in mid-phrase, or lacks a noun or a verb between two words."""
    is_cut_off = bool(words) and words[-1] in _CANNOT_END and list(words[-3:]) not in _IDIOMS
    return is_cut_off or any(
        following in _CANNOT_FOLLOW.get(word, ()) for word, following in pairwise(words)
    )


def _stems(words: Sequence[str]) -> list[str]:
    return [_stem(word) for word in words if word not in _STOP_WORDS]


@functools.lru_cache(maxsize=100_000)
def _stem(word: str) -> str:
    from nltk.stem.snowball import EnglishStemmer  # Two seconds, which only what stems should pay.

    return EnglishStemmer().stem(word)
