"""Reads the few cells that are not free text."""

import ast
import functools
import json
import math
import re
import unicodedata
import warnings
from collections.abc import Container, Iterator, Sequence
from contextlib import suppress

import langcodes

from earmark.errors import InputError
from earmark.files.grids import UNSTORABLE, Cell, fold, is_sentence
from earmark.files.headings import LANGUAGE_NAMES, names_captions
from earmark.text.replies import without_markers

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
_LATEST_TIME = 1e8  # Anything later is a clock's time, not a place in a recording.
_LANGUAGE_CODE = re.compile(r"[a-z]{2,3}(-[a-z0-9]{2,8})?")
# Other regions share their language's code.
_KEPT_VARIANTS = ("pt-br", "zh-hant", "zh-tw", "zh-hk")
_STRING = re.compile(r"""'(?:[^'\\\n]|\\.)*'|"(?:[^"\\\n]|\\.)*\"""")
_LIST = re.compile(rf"[\[(]\s*(?:(?:{_STRING.pattern}|nan|None|null)[\s,]*)+[\])]")
_PATH_IN_CELL = re.compile(r"""(?:\{.*['"]path['"]: ?|\[)['"]([^'"]+\.\w+)['"](?:\]|.*\})""", re.S)
_MACHINE = re.compile("generat|machine|model|predict|synthetic|llm|gpt|auto|^ai$")


@functools.lru_cache(maxsize=256)  # A clip's rows repeat its values.
def seconds(text: str) -> float:
    """Reads 10.5, 10,5, 0:10.5 and Clotho's range of samples."""
    if len(text) < 40:
        if match := _SAMPLE_RANGE.fullmatch(text):
            return int(match[1]) / CLOTHO_SAMPLE_RATE
        text = text.replace(",", ".") if ":" in text else text  # As subtitles write 0:01,500.
        if match := _SECONDS.fullmatch(unicodedata.normalize("NFKC", text)):
            hours, minutes, rest = match.groups("0")
            return int(hours) * 3600 + int(minutes) * 60 + float(rest.replace(",", "."))
    raise InputError("write the time %(value)s in seconds, such as 1200.5.", value=text[:80])


def is_time(text: str) -> bool:
    with suppress(InputError):
        return seconds(text) < _LATEST_TIME
    return False


def number(text: str) -> float | None:
    """The number, with a decimal point or comma. None for anything else."""
    try:
        value = float(unicodedata.normalize("NFKC", text).replace(",", ".").replace("−", "-"))
    except ValueError:
        return None
    return value if math.isfinite(value * value) else None  # So that sums stay finite too.


def usual_code(language: str, in_use: Container[str] = ()) -> str:
    """`en` for `en-US`, `eng` or `English`. A code that is `in_use` keeps its region."""
    code = language.casefold().replace("_", "-")
    return code if code in in_use else _standard_code(code)


@functools.lru_cache(maxsize=256)
def _standard_code(code: str) -> str:
    if code in LANGUAGE_NAMES or not langcodes.tag_is_valid(code):
        return LANGUAGE_NAMES.get(code, code)
    first, *rest = langcodes.standardize_tag(code, macro=True).lower().split("-")
    return next((tag for part in rest if (tag := f"{first}-{part}") in _KEPT_VARIANTS), first)


def language_code(text: str, in_use: Container[str] = ()) -> str:
    code = usual_code(text, in_use)
    if code and not _LANGUAGE_CODE.fullmatch(code):
        raise InputError("%(value)s is not a language code such as zh or en.", value=text[:40])
    return code


def origin(text: str) -> str:
    plain = text.casefold()
    return "translated" if "translat" in plain else "generated" if _MACHINE.search(plain) else plain


def file_name(text: str) -> str:
    """The name in a cell, which may be a list of one name or a Hugging Face audio record."""
    match = text[:1] in ("[", "{") and _PATH_IN_CELL.fullmatch(text)
    return match[1] if match else text


@functools.lru_cache(maxsize=256)
def split_name(text: str) -> str:
    return fold(text) if fold(text) in COMMON_SPLITS else unicodedata.normalize("NFC", text)


def tokens(cell: Cell) -> Sequence[str]:
    """Parses a list, a list as pandas writes it to CSV, or words between spaces."""
    words = cell if isinstance(cell, list) else _written_list(cell) or cell.split()
    return [word for word in words if without_markers(word) or not word]


def captions(cell: Cell, *, has_several: bool = False) -> Sequence[str]:
    """One caption, or those of a list, which may be text. `has_several` splits lines too."""
    if isinstance(cell, list):
        return cell
    if cell.startswith(('{"', '[{"', "[]")):
        with suppress(ValueError, RecursionError):
            return list(_texts_in(json.loads(cell))) or [cell] * (cell != "[]")
    if len(listed := _written_list(cell)) > 1 or any(map(is_sentence, listed)):
        return listed
    return re.split(r"\n| \|+ ", cell) if has_several else [cell]


def _texts_in(value: object) -> Iterator[str]:
    """The captions in a form's answer, such as `{"text": [...]}`."""
    if isinstance(value, dict):
        value = [field for key, field in value.items() if names_captions(key)]
    if isinstance(value, list):
        yield from (text for item in value for text in _texts_in(item))
    elif isinstance(value, str):
        yield UNSTORABLE.sub("", value)


def _written_list(text: str) -> list[str]:
    """The strings of a list as Python, JSON or NumPy prints it; none if it is no such list."""
    if text.lstrip()[:1] in ("[", "(") and _LIST.fullmatch(text.strip()):
        with suppress(SyntaxError, ValueError), warnings.catch_warnings(action="ignore"):
            strings = (ast.literal_eval(each).replace("\0", "") for each in _STRING.findall(text))
            # JSON writes an emoji as two surrogates.
            return [each.encode("utf-16", "surrogatepass").decode("utf-16") for each in strings]
    return []
