"""Cuts captions into tokens, the same way for statistics, training and scoring."""

import functools
import logging
import marshal
import unicodedata
from collections.abc import Iterable, Sequence
from typing import TYPE_CHECKING, Literal, get_args

import regex

from ml.folders import cache_folder

if TYPE_CHECKING:
    import jieba

Tokenizer = Literal["word", "char", "given"]
TOKENIZERS: tuple[Tokenizer, ...] = get_args(Tokenizer)

_WORD = regex.compile(r"\p{Han}+|[[\w]--\p{Han}--_]+(?:'[[\w]--\p{Han}--_]+)*", regex.V1)
_HAN = regex.compile(r"\p{Han}")
_GAP_IN_HAN = regex.compile(r"(?<=\p{Han})[\W_]+(?=\p{Han})")


def tokenize(
    text: str, tokenizer: Tokenizer = "word", given: Sequence[str] | None = None
) -> list[str]:
    """`given` keeps the tokens that came with a file; without any, it cuts at spaces."""
    if tokenizer == "given":
        return list(given) if given is not None else text.split()
    if tokenizer == "char":
        return [character for run in _runs(text) for character in run]
    return words(text)


def words(text: str) -> list[str]:
    """Lower-case words without punctuation. Chinese is cut by jieba, wherever it stands."""
    return [
        word for run in _runs(text) for word in (_segmenter().cut(run) if is_han(run) else [run])
    ]


def join_words(tokens: Iterable[str]) -> str:
    """A sentence as people write it: spaces between words, but not between Chinese ones."""
    return _GAP_IN_HAN.sub("", " ".join(tokens))


def is_han(word: str) -> bool:
    return _HAN.match(word) is not None


def _runs(text: str) -> list[str]:
    plain = unicodedata.normalize("NFKC", text).lower().replace("’", "'")
    # Closing the gaps first gives the same words with and without punctuation or line breaks.
    return _WORD.findall(_GAP_IN_HAN.sub("", plain))


@functools.cache
def _segmenter() -> "jieba.Tokenizer":
    import jieba  # Its tables take 20 MB and a third of a second, which English never needs.

    jieba.setLogLevel(logging.WARNING)
    segmenter = jieba.Tokenizer()
    segmenter.tmp_dir = str(cache_folder("jieba"))
    tables = cache_folder("jieba") / "jieba.cache"
    if tables.exists():  # jieba reads its own cache in small pieces, which takes a second longer.
        segmenter.FREQ, segmenter.total = marshal.loads(tables.read_bytes())
        segmenter.initialized = True
    return segmenter
