"""Compares a caption with a draft."""

from typing import NamedTuple

from annotation.supervision.assessments import content_words, similarity
from earmark.metrics.rouge import common_length
from earmark.text.tokens import words


class Edits(NamedTuple):
    """The fields of `Annotation` with these names. All are None without a draft."""

    kept_words: int | None = None  # The longest common subsequence.
    edited_share: float | None = None  # The words not kept, of the longer of the two sentences.
    draft_similarity: float | None = None


def measure_edits(draft: str, spaced_words: str) -> Edits:
    """Ignores letter case and punctuation."""
    before, after = words(draft), spaced_words.split()
    if not before:
        return Edits()
    kept = common_length(before, after)
    return Edits(
        kept_words=kept,
        edited_share=1 - kept / max(len(before), len(after)),
        draft_similarity=similarity(content_words(after), [content_words(before)]),
    )
