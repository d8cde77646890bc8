"""What could explain a system's scores: copying, repetition, length or another language."""

from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import replace
from operator import attrgetter
from statistics import fmean
from typing import Any

from earmark.metrics.registry import (
    TIMED_METRICS,
    headline,
)
from earmark.metrics.sentences import SILENCE, Sentence
from earmark.metrics.support import commonest
from earmark.scoring import controls
from earmark.scoring.results import (
    Repetition,
    ScoreRow,
    is_far_in_length,
)
from earmark.scoring.suite import MetricSuite
from earmark.text.tokens import is_chinese, is_latin


def with_diagnostics(
    row: ScoreRow, captions: Sequence[Sentence], suite: MetricSuite, notes: Mapping[str, list[Any]]
) -> ScoreRow:
    """A system's row, with the figures that compare its captions with the references."""
    references = [each for clip in suite.references for each in clip]
    if not references:
        return row
    is_far = is_far_in_length(row.repetition.length, fmean(len(e.tokens) for e in references))
    clips = zip(captions, suite.references, strict=True)
    is_timed = headline(suite.columns) in TIMED_METRICS
    # The right words at a system's own times are no copy: they may be class labels.
    content = attrgetter("events" if is_timed else "tokens")
    return replace(
        row,
        copies=sum(content(x) in [*filter(None, map(content, own))] for x, own in clips),
        without_events=is_timed * sum(bool(each.tokens and not each.events) for each in captions),
        rightly_empty=[*zip(captions, suite.references, strict=True)].count((SILENCE, [SILENCE])),
        length_control=controls.people_at_length_of(captions, suite) if is_far else {},
        shortened=controls.cut_to_peoples_length(captions, suite) if is_far else {},
        commonest=commonest(notes),
        is_in_other_script=_differ_in_script(captions, references),
    )


def _differ_in_script(captions: Sequence[Sentence], references: Sequence[Sentence]) -> bool:
    own, theirs = ([each.text for each in side if each.tokens] for side in (captions, references))
    return bool(own) and any(test(own) != test(theirs) for test in (is_chinese, is_latin))


def repetition_of(captions: Sequence[Sentence], references: Sequence[Sentence]) -> Repetition:
    """Diversity statistics of `captions`, and the overlap of their top words with `references`."""
    own, theirs = _ranked_words(captions), _ranked_words(references)

    def shared(top: int) -> float | None:
        return len(set(own[:top]) & set(theirs[:top])) / len(theirs[:top]) if theirs else None

    return Repetition(
        sentences=len(captions),
        distinct_sentences=len({caption.tokens for caption in captions if caption.tokens}),
        distinct_words=len(own),
        mean_tokens=sum(len(caption.tokens) for caption in captions) / len(captions),
        empty=sum(not caption.tokens for caption in captions),
        top_10_shared=shared(10),
        top_30_shared=shared(30),
    )


def _ranked_words(sentences: Sequence[Sentence]) -> list[str]:
    counts = Counter(token for sentence in sentences for token in sentence.tokens)
    return sorted(counts, key=lambda word: (-counts[word], word))
