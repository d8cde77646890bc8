"""Records an undefined statistic as null with a reason, never as NaN or 0."""

from collections.abc import Iterable, Iterator, Mapping
from contextlib import contextmanager
from typing import Any


class UndefinedError(Exception):
    """A statistic cannot be computed. The one argument is the reason, marked with `phrase`."""


@contextmanager
def null_if_undefined(result: dict[str, Any], *keys: str) -> Iterator[None]:
    """On `UndefinedError`, sets `keys` to None and puts the reason in `result["undefined"]`."""
    reasons = result.setdefault("undefined", {})
    try:
        yield
    except UndefinedError as error:
        result.update(dict.fromkeys(keys))
        reasons.update(dict.fromkeys(keys, str(error)))


def reasons_in(results: Iterable[Mapping[str, Any]], *keys: str) -> list[str]:
    """Why any of `keys` is null in any of `results`, each reason once."""
    found: list[str] = []
    for reason in (result["undefined"].get(key) for result in results for key in keys):
        found += reason.values() if isinstance(reason, dict) else [reason]
    return [reason for reason in dict.fromkeys(found) if reason]
