"""Reads the few cells that are not free text."""

import ast
import functools
import re
import unicodedata
import warnings
from collections.abc import Sequence

from annotation.formats.columns import LANGUAGE_NAMES
from annotation.formats.grids import Cell, fold

CLOTHO_SAMPLE_RATE = 44_100
NOT_GIVEN = frozenset(["", "na", "n/a", "nan", "null", "none", "not found", "-"])
COMMON_SPLITS = (
    *("train", "training", "dev", "development", "val", "valid", "validation"),
    *("test", "testing", "eval", "evaluation"),
)

# 1,234 and 1.234,5 match neither: a comma before three digits may be either kind.
_SECONDS = re.compile(
    r"(?:(?:(\d+):)?(\d+):)?(\d+(?:\.\d*|,(?!\d{3}\b)\d+)?(?:e-\d+|e\+?0?\d)?) ?s?", re.I
)
_SAMPLE_RANGE = re.compile(r"\[(\d+), *\d+\]")
_LANGUAGE_CODE = re.compile(r"[a-z]{2,3}(-[a-z0-9]{2,8})?")


@functools.lru_cache(maxsize=256)  # A clip's rows repeat its values.
def seconds(text: str) -> float:
    """Reads 10.5, 10,5, 0:10.5 and Clotho's range of samples. Raises ValueError for the rest."""
    if len(text) < 40:
        if match := _SAMPLE_RANGE.fullmatch(text):
            return int(match[1]) / CLOTHO_SAMPLE_RATE
        if match := _SECONDS.fullmatch(unicodedata.normalize("NFKC", text)):
            hours, minutes, rest = match.groups("0")
            return int(hours) * 3600 + int(minutes) * 60 + float(rest.replace(",", "."))
    raise ValueError(text)


def usual_code(language: str) -> str:
    """`zh` for `zh-CN`, `cn` or `Chinese`."""
    code = language.casefold().replace("_", "-")
    return LANGUAGE_NAMES.get(code, code)


def language_code(text: str) -> str:
    """Raises ValueError for what is neither a code nor a name of Chinese or English."""
    code = usual_code(text)
    if code and not _LANGUAGE_CODE.fullmatch(code):
        raise ValueError(text)
    return code


@functools.lru_cache(maxsize=256)
def split_name(text: str) -> str:
    return fold(text) if fold(text) in COMMON_SPLITS else text


def tokens(cell: Cell) -> Sequence[str] | None:
    """A list, a list as pandas writes it to CSV, or words between spaces."""
    if isinstance(cell, list):
        return cell or None
    if cell.startswith(("['", '["')) and len(cell) < 100_000:
        try:
            with warnings.catch_warnings(action="ignore"):
                return [str(token) for token in ast.literal_eval(cell)]
        except (SyntaxError, ValueError, TypeError, RecursionError):
            pass  # It only looked like a list.
    return cell.split() or None
