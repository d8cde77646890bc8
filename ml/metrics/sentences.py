"""A caption as the metrics read it."""

from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property

from nltk.util import everygrams, ngrams

from ml.tokens import Tokenizer, tokenize

ORDERS = (1, 2, 3, 4)
Gram = tuple[str, ...]
Occurrence = tuple[Gram, int]


@dataclass(frozen=True)
class Sentence:
    text: str
    tokens: tuple[str, ...]

    @classmethod
    def of(
        cls, text: str, tokenizer: Tokenizer = "word", given: Sequence[str] | None = None
    ) -> "Sentence":
        return cls(text, tuple(tokenize(text, tokenizer, given)))

    @cached_property
    def grams(self) -> list[Counter[Gram]]:
        """How often each n-gram occurs, for n from 1 to 4."""
        return [Counter(ngrams(self.tokens, order)) for order in ORDERS]

    @cached_property
    def occurrences(self) -> frozenset[Occurrence]:
        return frozenset(numbered_grams(self.tokens))


def numbered_grams(tokens: Sequence[str]) -> Iterator[Occurrence]:
    """Each n-gram, numbered by its repeats, so that intersecting two sets clips the counts."""
    seen: dict[Gram, int] = {}
    for gram in everygrams(tokens, max_len=len(ORDERS)):
        seen[gram] = seen.get(gram, 0) + 1
        yield gram, seen[gram]


EMPTY = Sentence("", ())
References = Sequence[Sentence]
