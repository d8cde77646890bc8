"""Analyses a study of any kind. The app, the command and the Python interface all call this."""

from collections.abc import Collection
from typing import Any

from earmark.files.rating_records import Marking, Records, Vote
from earmark.statistics.analysis import Scales, analyse_scale
from earmark.statistics.errors import analyse_errors
from earmark.statistics.pairs import analyse_pairs
from earmark.statistics.ratings import without_evaluators
from earmark.statistics.results import Result
from earmark.statistics.stopping import Stage


def analyse_study(
    records: Records,
    *,
    scales: Scales | None = None,
    stopping: Stage = "fixed",
    marked: Collection[str] = (),
    generated: bool = False,
) -> Result:
    """The result for the records' kind. With `marked` evaluators, also the one without them."""

    def analyse(records: Any) -> Result:
        match records:
            case [Vote(), *_]:
                return analyse_pairs(records, stopping)
            case [Marking(), *_]:
                return analyse_errors(records, stopping)
        return analyse_scale(records, scales, stopping)

    result = analyse(records)
    result.generated = generated
    if marked:
        result.marked_evaluators = sorted(marked)
        result.trusted = analyse(without_evaluators(records, set(marked)))
        result.withdraw_claims_of_marked()
    return result
