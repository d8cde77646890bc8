"""How much an annotation deserves a second look. It orders the queue and never decides."""

import math
from collections.abc import Iterable, Sequence, Set
from statistics import fmean

from earmark.text.tokens import is_han

# Words that nearly every caption has, and that would make any two of them look alike.
_FILLERS = """
    a an the and or of in on at to is are was were be being been as while with by for from it its
    there then that this some something someone sound sounds noise noises heard background can
    的 了 着 有 在 和 与 是 声 音 一 个 中 里 及 并 还 同 时 伴 随 发 出
"""
FILLERS = frozenset(_FILLERS.split())
STEM_LETTERS = 4  # So that "barks" meets "barking" without a stemmer for each language.

SECONDS_PER_WORD = 0.5  # 120 words a minute, with no time left for thought or for the questions.
USUAL_SIMILARITY = 0.3
DISSIMILAR = 0.1
DISSIMILAR_SHARE = 0.75
SIMILARITY_DEVIATION = 0.2  # Between one caption and the next.
PRIORITY_PER_WARNING = 0.75
PRIORITY_OF_FLAG = 1.0


def content_words(words: Iterable[str]) -> frozenset[str]:
    """What a caption is about: the stems of its words, and in Chinese their characters."""
    pieces = (word if is_han(word) else [word] for word in words)
    return frozenset(
        part.removesuffix("s")[:STEM_LETTERS]
        for piece in pieces
        for part in piece
        if part not in FILLERS
    )


def similarity(own: Set[str], others: Sequence[Set[str]]) -> float | None:
    """The mean cosine between `own` and each of `others`, from 0 to 1. None without others."""
    if not others:
        return None
    return fmean(len(own & other) / (math.sqrt(len(own) * len(other)) or 1) for other in others)


def missing_time(seconds: float, clip_seconds: float, word_count: int) -> float:
    """How far `seconds` falls short of the time to hear the clip and type, from 0 to 1."""
    least = clip_seconds + SECONDS_PER_WORD * word_count
    return max(0, 1 - seconds / least) if least else 0


def priority(missing_time: float, similarity: float | None, warnings: int) -> float:
    """Up to 2 for too little time, and up to 1 for a caption unlike the clip's others."""
    dissimilarity = 0 if similarity is None else max(0, 1 - similarity / USUAL_SIMILARITY)
    return 2 * missing_time + dissimilarity + PRIORITY_PER_WARNING * warnings


def is_dissimilar(raters_mean: float, count: int, projects_mean: float) -> bool:
    """Whether a rater's similarity is well below the project's, and by more than chance."""
    chance = 2 * SIMILARITY_DEVIATION / math.sqrt(count)
    return raters_mean < min(DISSIMILAR_SHARE * projects_mean, projects_mean - chance)
