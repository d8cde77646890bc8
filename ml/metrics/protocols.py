"""Which references a caption is held against."""

from collections.abc import Sequence
from typing import TypeVar

from ml.metrics.names import Protocol
from ml.metrics.sentences import References, Sentence

Text = TypeVar("Text")
Pair = tuple[Sentence, References]  # A caption, and what it is scored against.

FEWEST_REFERENCES: dict[Protocol, int] = {"paper": 2, "coco": 1}
MOST_REFERENCES = 100  # Leaving each one out takes time by the square.


def reference_sets(references: References, protocol: Protocol) -> Sequence[References]:
    """What a system's caption for one clip is scored against, in turn."""
    if protocol == "coco":
        return [references]
    return [others for _, others in leave_one_out(references)]


def human_pairs(references: References, protocol: Protocol) -> Sequence[Pair]:
    """`paper` takes each reference as the caption in turn, and `coco` only the first."""
    pairs = leave_one_out(references)
    return pairs[:1] if protocol == "coco" else pairs


def leave_one_out(references: Sequence[Text]) -> list[tuple[Text, list[Text]]]:
    """Each reference with all the others. Nothing if it would stand alone."""
    return [
        (reference, [*references[:index], *references[index + 1 :]])
        for index, reference in enumerate(references)
        if len(references) > 1
    ]
