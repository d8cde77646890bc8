"""The analysis of an Errors study: hallucinations and omissions, per caption and per 100 words."""

import math
from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np

from earmark.files.rating_records import Marking, ScaleRating, Stage, is_references
from earmark.messages import phrase
from earmark.statistics import agreement
from earmark.statistics.clustered import (
    Columns,
    Fit,
    LogEstimate,
    count_answers,
    fit_means,
    numbered,
)
from earmark.statistics.comparing import check_size, compare_means, correct
from earmark.statistics.results.contrasts import Contrast
from earmark.statistics.results.errors import ERRORS, ErrorCounts, ErrorsResult, SystemErrors
from earmark.statistics.results.figures import UndefinedError, null_if_undefined
from earmark.statistics.significance import LEVELS


def analyse_errors(markings: Sequence[Marking], stopping: Stage = "fixed") -> ErrorsResult:
    """Each system's rates and agreement, and a test of each pair, corrected over both errors."""
    criteria = []
    for error in ERRORS:
        if given := [marking for marking in markings if getattr(marking, error) is not None]:
            criteria.append(_criterion(error, given, stopping))
    correct([pair for each in criteria for pair in each.comparisons], stopping)
    return ErrorsResult(**count_answers(markings), stopping=stopping, criteria=criteria)


def correlate_errors(markings: Sequence[Marking], values: Mapping[str, float]) -> dict[str, Any]:
    """The counts of errors are negated, so that a good metric has a positive correlation."""
    ratings = [_as_rating(marking, error, sign=-1) for marking in markings for error in ERRORS]
    return agreement.correlate_ratings(ratings, values)


def _as_rating(marking: Marking, error: str, sign: int = 1) -> ScaleRating:
    """A rating whose score is the count of this kind of error."""
    where = marking.clip, marking.system, marking.item, marking.evaluator
    count = getattr(marking, error)
    return ScaleRating(*where, count and sign * count, error, marking.source)


def count_errors(
    error: str, columns: Mapping[str, Columns], words: Mapping[str, np.ndarray], stopping: Stage
) -> ErrorCounts:
    """The result for one kind of error, with its comparisons still to `correct`."""
    order = sorted(
        columns, key=lambda name: (not is_references(name), columns[name].score.mean(), name)
    )
    fit, level = fit_means([columns[name] for name in order]), LEVELS[stopping]
    systems = {}
    for index, name in enumerate(order):
        counts = columns[name].score
        fields: dict[str, Any] = {
            "ratings": len(counts),
            "total": int(counts.sum()),
            "per_caption": float(counts.mean()),
            "share_with_any": float(np.mean(counts > 0)),
        }
        with null_if_undefined(fields, "per_caption_ci95"):
            fields["per_caption_ci95"] = _rate_interval(fit, index, level)
        with null_if_undefined(fields, "these_listeners_ci95"):
            fields["these_listeners_ci95"] = _rate_interval(fit.for_these_listeners(), index, level)
        with null_if_undefined(fields, "per_100_words", "per_100_words_ci95"):
            _add_rate_per_word(fields, columns[name], words[name], level)
        with null_if_undefined(fields, "krippendorff_alpha"):
            fields["krippendorff_alpha"] = agreement.interval_alpha(columns[name].item, counts)
        systems[name] = SystemErrors(**fields)
    ordered = {name: columns[name] for name in order}
    comparisons = [Contrast(**fields) for fields in compare_means(ordered, fit, stopping)]
    return ErrorCounts(criterion=error, systems=systems, comparisons=comparisons)


def _criterion(error: str, markings: Sequence[Marking], stopping: Stage) -> ErrorCounts:
    columns = Columns.by_system([_as_rating(marking, error) for marking in markings])
    check_size(len(columns))
    by_system: dict[str, list[Marking]] = {name: [] for name in columns}
    for marking in markings:
        by_system[marking.system].append(marking)
    words = {name: np.array([each.words for each in own]) for name, own in by_system.items()}
    result = count_errors(error, columns, words, stopping)
    for name, system in result.systems.items() if error == "hallucinations" else ():
        try:
            system.word_alpha = _word_alpha(by_system[name])
        except UndefinedError as reason:
            system.undefined["word_alpha"] = str(reason)
    return result


def _add_rate_per_word(
    fields: dict[str, Any], counts: Columns, words: np.ndarray, level: float
) -> None:
    if not words.any():
        raise UndefinedError(phrase("It needs the captions, or their numbers of words."))
    fit = fit_means([counts], [words / 100])
    fields["per_100_words"] = float(fit.values[0])
    with null_if_undefined(fields, "per_100_words_ci95"):
        fields["per_100_words_ci95"] = _rate_interval(fit, 0, level, 100 / words.mean())


def _rate_interval(fit: Fit, index: int, level: float, unit: float = 1.0) -> list[float]:
    """An interval on the log scale, as counts are skewed. `unit` is one error per caption."""
    if not fit.values[index]:
        # The exact Poisson bound for no errors at all, with each recording as one observation.
        return [0.0, float(-math.log(level / 2) / fit.recordings(index) * unit)]
    rate = fit.coefficient(index)
    relative_error = rate.standard_error / rate.value
    logarithm = LogEstimate(math.log(rate.value), relative_error, rate.degrees_of_freedom, None)
    return [math.exp(end) for end in logarithm.interval(level)]


def _word_alpha(markings: Sequence[Marking]) -> float:
    """Krippendorff's alpha on whether each word of each caption was marked."""
    markings = [each for each in markings if each.marked is not None and each.words]
    if not markings:
        raise UndefinedError(phrase("It needs the positions of the marked words."))
    lengths = np.array([each.words for each in markings])
    starts = lengths.cumsum() - lengths
    item = np.repeat(numbered([(each.clip, each.item) for each in markings]), lengths)
    position = np.arange(lengths.sum()) - np.repeat(starts, lengths)
    is_marked = np.zeros(lengths.sum())
    for start, marking in zip(starts.tolist(), markings, strict=True):
        for marked in marking.marked or ():
            is_marked[start + marked] = 1
    return agreement.interval_alpha(item * lengths.max() + position, is_marked)
