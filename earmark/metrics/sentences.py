"""Tokenized captions, and which references each protocol scores a caption against."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import Literal, TypeVar, get_args

from earmark.events import Event
from earmark.text.tokens import Tokenizer, tokenize

Protocol = Literal["paper", "coco"]
PROTOCOLS: tuple[Protocol, ...] = get_args(Protocol)
FEWEST_REFERENCES: dict[Protocol, int] = {"paper": 2, "coco": 1}
MOST_REFERENCES = 100  # Leaving each one out takes quadratic time.
ORDERS = (1, 2, 3, 4)  # The lengths of the n-grams that BLEU and CIDEr-D count.


@dataclass(frozen=True)
class Sentence:
    text: str
    tokens: tuple[str, ...]
    events: tuple[Event, ...] = ()

    @classmethod
    def of(
        cls,
        text: str,
        tokenizer: Tokenizer = "word",
        given: Sequence[str] | None = None,
        events: Iterable[Event] = (),
    ) -> "Sentence":
        return cls(text, tuple(tokenize(text, tokenizer, given)), tuple(events))

    @property
    def is_timed(self) -> bool:
        """Whether it can be a reference for times: it has events, or is `SILENCE`."""
        return bool(self.events) or not self.text

    def resized(self, length: int) -> "Sentence":
        """This sentence, cut to `length` tokens or padded with tokens that match no other."""
        padding = (f"<padding {place}>" for place in range(len(self.tokens), length))
        return Sentence(self.text, (*self.tokens[:length], *padding))


SILENCE = Sentence("", ())  # The reference of a clip that is known to have no events.

References = Sequence[Sentence]
Pair = tuple[Sentence, References]  # A hypothesis and its references.
Text = TypeVar("Text")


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
