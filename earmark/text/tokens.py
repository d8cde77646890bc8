"""Tokenizes captions, the same way for statistics, training and scoring."""

import functools
import logging
import re
import threading
import unicodedata
from collections.abc import Iterable, Sequence
from typing import TYPE_CHECKING, Literal, get_args

import regex

from earmark.runtime.folders import cache_folder
from earmark.text.ptb import ptb_tokens

if TYPE_CHECKING:
    import jieba

Tokenizer = Literal["word", "char", "given", "ptb"]
TOKENIZERS: tuple[Tokenizer, ...] = ("word", "char", "given")
SCORING_TOKENIZERS: tuple[Tokenizer, ...] = get_args(Tokenizer)  # `ptb` is only for comparing.

# Written without spaces between words, and with no segmenter here. For a character class.
UNSPACED_SCRIPTS = r"\p{Hiragana}\p{Katakana}\p{Thai}\p{Lao}\p{Khmer}\p{Myanmar}\p{Tibetan}"

_UNSPACED = regex.compile(f"[{UNSPACED_SCRIPTS}]")
_WORD = regex.compile(r"\p{Han}+|[[\w]--\p{Han}--_]+(?:'[[\w]--\p{Han}--_]+)*", regex.V1)
_ASCII_WORD = re.compile(r"[a-z0-9]+(?:'[a-z0-9]+)*")
_HAN = regex.compile(r"\p{Han}")
_OTHER_LETTER = regex.compile(r"[\p{L}--\p{Latin}]", regex.V1)
_GAP_IN_HAN = regex.compile(r"(?<=\p{Han})[\W_]+(?=\p{Han})")
_LOADING = threading.Lock()


def tokenize(
    text: str, tokenizer: Tokenizer = "word", given: Sequence[str] | None = None
) -> list[str]:
    """The text's words or characters. The `given` tokenizer keeps `given`, or splits at spaces."""
    if tokenizer == "given":
        return list(given) if given is not None else text.split()
    if tokenizer == "char":
        return [character for run in _runs(text) for character in run]
    return ptb_tokens(text) if tokenizer == "ptb" else words(text)


def words(text: str) -> list[str]:
    """Lower-case words without punctuation. Chinese is segmented by jieba, also in mixed text."""
    if text.isascii():  # The same words, several times as fast.
        return _ASCII_WORD.findall(text.lower())
    return [
        word for run in _runs(text) for word in (_segmenter().cut(run) if is_han(run) else [run])
    ]


def spaced_words(text: str) -> str:
    """The text's words joined by spaces, which is how they are stored."""
    return " ".join(words(text))


def join_words(tokens: Iterable[str]) -> str:
    """Joins tokens with spaces, except between Chinese ones."""
    return _GAP_IN_HAN.sub("", " ".join(tokens))


def is_han(word: str) -> bool:
    return _HAN.match(word) is not None


def is_unspaced(texts: Sequence[str]) -> bool:
    """Whether most of the texts are in a script that has no spaces and no segmenter here."""
    return 2 * sum(_UNSPACED.search(text) is not None for text in texts) > len(texts)


def is_chinese(texts: Sequence[str]) -> bool:
    """Whether most of the texts have Chinese characters."""
    return 2 * sum(_HAN.search(text) is not None for text in texts) > len(texts)


def is_latin(texts: Sequence[str]) -> bool:
    """Whether most of the texts have no letters but Latin ones."""
    return 2 * sum(_OTHER_LETTER.search(text) is None for text in texts) > len(texts)


def _runs(text: str) -> list[str]:
    """Normalises the text, and splits it into words and unbroken runs of Chinese."""
    plain = unicodedata.normalize("NFKC", text).lower().replace("’", "'")
    # Closing the gaps first gives the same words with and without punctuation or line breaks.
    return _WORD.findall(_GAP_IN_HAN.sub("", plain))


def _segmenter() -> "jieba.Tokenizer":
    with _LOADING:  # Or each of a server's threads would load a copy for its first caption.
        return _new_segmenter()


@functools.cache
def _new_segmenter() -> "jieba.Tokenizer":
    import jieba  # Its tables take 60 MB and a second, which English never needs.

    jieba.setLogLevel(logging.WARNING)
    segmenter = jieba.Tokenizer()  # Not the shared one, whose dictionary other code may change.
    segmenter.tmp_dir = cache_folder("jieba")
    return segmenter
