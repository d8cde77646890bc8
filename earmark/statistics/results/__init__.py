"""The typed result of each kind of study, with its sentences and tables.

Pages show stored results, so nothing here imports SciPy.
"""

from collections.abc import Mapping
from typing import Any

from earmark.statistics.results.base import Result
from earmark.statistics.results.errors import ErrorsResult
from earmark.statistics.results.pairs import PairsResult
from earmark.statistics.results.scale import ScaleResult
from earmark.statistics.results.wording import Wording

__all__ = ["ErrorsResult", "PairsResult", "Result", "ScaleResult", "Wording", "from_json"]

_TYPES: dict[str, type[Result]] = {
    "scale": ScaleResult,
    "pairs": PairsResult,
    "errors": ErrorsResult,
}


def from_json(data: Mapping[str, Any]) -> Result:
    """The inverse of `Result.as_json`. Results from before there were kinds are of Scale."""
    return _TYPES[data.get("kind", "scale")].from_json(data)
