"""Cuts captions into tokens, the same way for statistics, training and scoring."""

import functools
import threading
import unicodedata
from collections.abc import Iterable, Sequence
from typing import TYPE_CHECKING, Literal, get_args

import regex

if TYPE_CHECKING:
    import jieba

Tokenizer = Literal["word", "char", "given"]
TOKENIZERS: tuple[Tokenizer, ...] = get_args(Tokenizer)

# Written without spaces between words, and with no segmenter here. For a character class.
UNSPACED_SCRIPTS = r"\p{Hiragana}\p{Katakana}\p{Thai}\p{Lao}\p{Khmer}\p{Myanmar}\p{Tibetan}"

_UNSPACED = regex.compile(f"[{UNSPACED_SCRIPTS}]")
_WORD = regex.compile(r"\p{Han}+|[[\w]--\p{Han}--_]+(?:'[[\w]--\p{Han}--_]+)*", regex.V1)
_HAN = regex.compile(r"\p{Han}")
_GAP_IN_HAN = regex.compile(r"(?<=\p{Han})[\W_]+(?=\p{Han})")
_LOADING = threading.Lock()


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


def spaced_words(text: str) -> str:
    """The form in which a caption's words are stored."""
    return " ".join(words(text))


def join_words(tokens: Iterable[str]) -> str:
    """A sentence as people write it: spaces between words, but not between Chinese ones."""
    return _GAP_IN_HAN.sub("", " ".join(tokens))


def is_han(word: str) -> bool:
    return _HAN.match(word) is not None


def is_unspaced(texts: Sequence[str]) -> bool:
    """Whether most of the texts are in a script in which only characters can be told apart."""
    return 2 * sum(_UNSPACED.search(text) is not None for text in texts) > len(texts)


def _runs(text: str) -> list[str]:
    plain = unicodedata.normalize("NFKC", text).lower().replace("’", "'")
    # Closing the gaps first gives the same words with and without punctuation or line breaks.
    return _WORD.findall(_GAP_IN_HAN.sub("", plain))


def _segmenter() -> "jieba.Tokenizer":
    with _LOADING:  # Or each of a server's threads would load a copy for its first caption.
        return _loaded_segmenter()


@functools.cache
def _loaded_segmenter() -> "jieba.Tokenizer":
    import jieba  # Its tables take 20 MB and a third of a second, which English never needs.

    # jieba takes twice as long to fill this table, and longer still to read its cache of it.
    segmenter = jieba.Tokenizer()
    with segmenter.get_dict_file() as dictionary:
        cells = dictionary.read().decode().split()
    known, counts = cells[0::3], list(map(int, cells[1::3]))
    segmenter.FREQ = {word[:end]: 0 for word in known for end in range(1, len(word))}
    segmenter.FREQ.update(zip(known, counts, strict=True))
    segmenter.total, segmenter.initialized = sum(counts), True
    return segmenter
