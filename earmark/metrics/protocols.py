"""Which references a hypothesis is scored against, under each protocol."""

from collections.abc import Sequence
from typing import TypeVar

from earmark.metrics.names import Protocol
from earmark.metrics.sentences import References, Sentence

Text = TypeVar("Text")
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
