"""A tokenized caption with its n-grams."""

from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import chain
from typing import Literal, TypeVar, get_args

from earmark.text.tokens import Tokenizer, tokenize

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
        return [Counter(_ngrams(self.tokens, order)) for order in ORDERS]

    @cached_property
    def occurrences(self) -> frozenset[Occurrence]:
        return frozenset(numbered_grams(self.tokens))


def resized(sentence: Sentence, length: int) -> Sentence:
    """The sentence, cut to `length` tokens or padded with tokens that match no other."""
    padding = (f"<padding {place}>" for place in range(len(sentence.tokens), length))
    return Sentence(sentence.text, (*sentence.tokens[:length], *padding))


def numbered_grams(tokens: Sequence[str]) -> list[Occurrence]:
    """Each n-gram, numbered by its repeats, so that intersecting two sets clips the counts."""
    counts = Counter(chain.from_iterable(_ngrams(tokens, order) for order in ORDERS))
    return [(gram, nth) for gram, times in counts.items() for nth in range(times)]


def _ngrams(tokens: Sequence[str], order: int) -> Iterator[Gram]:
    return zip(*[tokens[start:] for start in range(order)], strict=False)


EMPTY = Sentence("", ())
References = Sequence[Sentence]


Text = TypeVar("Text")
Protocol = Literal["paper", "coco"]
PROTOCOLS: tuple[Protocol, ...] = get_args(Protocol)
Pair = tuple[Sentence, References]  # A hypothesis and its references.

FEWEST_REFERENCES: dict[Protocol, int] = {"paper": 2, "coco": 1}
MOST_REFERENCES = 100  # Leaving each one out takes quadratic time.


def reference_sets(references: References, protocol: Protocol) -> Sequence[References]:
    """The sets that a system's caption is scored against: all references, or all but each one."""
    if protocol == "coco":
        return [references]
    return [others for _, others in leave_one_out(references)]


def leave_one_out(references: Sequence[Text]) -> list[tuple[Text, list[Text]]]:
    """Each reference paired with all the others. Empty if there is only one."""
    return [
        (reference, [*references[:index], *references[index + 1 :]])
        for index, reference in enumerate(references)
        if len(references) > 1
    ]
