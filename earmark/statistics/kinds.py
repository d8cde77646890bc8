"""The kinds of study, and the functions that work on a study of any kind.

The analyses need SciPy, which pages must not import. So they are listed by their dotted paths.
"""

import math
from collections.abc import Collection, Mapping, Sequence
from dataclasses import replace
from pkgutil import resolve_name
from typing import Any, NamedTuple

from earmark.files.rating_records import Marking, Records, ScaleRating, Stage, Vote
from earmark.statistics.results.audit import Population
from earmark.statistics.results.base import Result
from earmark.statistics.results.errors import ERRORS, ErrorsResult
from earmark.statistics.results.pairs import PairsResult
from earmark.statistics.results.scale import ScaleResult
from earmark.statistics.significance import LEVELS, PowerGoal, Spread


class Analysis(NamedTuple):
    """How one kind of study is analysed and planned."""

    record: type
    result: type[Result]
    analyse: str
    compare_with_metric: str
    assumed_spread: Spread  # Until a pilot study gives its own.
    criteria: int | None = None  # Their number, unless a study chooses it.
    one_pair_per_sheet: bool = False


ANALYSES = {
    "scale": Analysis(
        ScaleRating,
        ScaleResult,
        "earmark.statistics.scale.analyse_scale",
        "earmark.statistics.agreement.correlate_ratings",
        Spread(clip=0.7, evaluator=0.1, sheet=1.0),  # On a scale of 1 to 4.
    ),
    "pairs": Analysis(
        Vote,
        PairsResult,
        "earmark.statistics.pairs.analyse_pairs",
        "earmark.statistics.agreement.pair_accuracy",
        Spread(clip=0.25, evaluator=0.04, sheet=0.4),
        criteria=1,
        one_pair_per_sheet=True,
    ),
    "errors": Analysis(
        Marking,
        ErrorsResult,
        "earmark.statistics.errors.analyse_errors",
        "earmark.statistics.errors.correlate_errors",
        Spread(clip=0.7, evaluator=0.1, sheet=1.0),
        criteria=len(ERRORS),
    ),
}


def analyse_study(
    records: Records,
    *,
    scales: Mapping[str, Sequence[float]] | None = None,
    stopping: Stage = "fixed",
    marked: Collection[str] = (),
    generated: bool = False,
    population: Population | None = None,
) -> Result:
    """The result for the records' kind. With `marked` evaluators, also the one without them.

    With `scales` and the `population` that the clips were drawn from, it is an audit's.
    """
    analyse = resolve_name(_analysis_of(records).analyse)
    options: dict[str, Any] = {"stopping": stopping}
    if scales:
        options |= {"scales": scales, "population": population}
    result: Result = analyse(records, **options)
    result.generated = generated
    if not result.evaluators:
        result.withdraw_counts_of_evaluators()
    if marked:
        result.marked_evaluators, marked = sorted(marked), set(marked)
        unmarked = [each.as_missing() if each.evaluator in marked else each for each in records]
        result.trusted = analyse(unmarked, **options)
        result.withdraw_claims_of_marked()
    return result


def metric_agreement(records: Records, values: Mapping[str, float]) -> dict[str, Any]:
    """How well a metric follows the evaluators. `values` has its score of each item."""
    return resolve_name(_analysis_of(records).compare_with_metric)(records, values)


def from_json(data: Mapping[str, Any]) -> Result:
    """The inverse of `Result.as_json`. Release 1.0 stored no kind, as it had only Scale."""
    return ANALYSES[data.get("kind", "scale")].result.from_json(data)


def goal_for(
    kind: str,
    difference: float,
    power: float,
    systems: int,
    criteria: int = 1,
    spread: Spread | None = None,
    stopping: bool = False,
) -> PowerGoal:
    """The planner's goal for a study of this kind. `systems` counts the references as one."""
    analysis = ANALYSES[kind]
    spread = spread or analysis.assumed_spread
    if analysis.one_pair_per_sheet:  # Then the same sheets say less about each difference.
        thinning = math.sqrt(systems - 1)
        spread = replace(spread, clip=spread.clip * thinning, sheet=spread.sheet * thinning)
    comparisons = math.comb(systems, 2) * (analysis.criteria or criteria)
    return PowerGoal(
        difference, spread, power, comparisons, LEVELS["final" if stopping else "fixed"]
    )


def _analysis_of(records: Records) -> Analysis:
    record = type(records[0]) if records else ScaleRating
    return next(each for each in ANALYSES.values() if each.record is record)
