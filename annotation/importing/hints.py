"""What a label file's name says about its split and its language."""

import re
from collections.abc import Sequence
from pathlib import PurePosixPath

from django.conf.locale import LANG_INFO

from earmark.files import LabelFile
from earmark.files.headings import LANGUAGE_NAMES
from earmark.files.values import COMMON_SPLITS

_EXPORTED = re.compile(r"(?:clotho_captions|references)_.+_(([a-z]{2,3})(?:-[a-z0-9]{2,8})?)")


def language_hint(file: LabelFile) -> str:
    """The language at the end of a name such as `captions_en.csv`, or empty."""
    if file.layout == "sidecar":  # Its name is its recording's.
        return ""
    exported = _EXPORTED.fullmatch(_stem(file))
    if exported and exported[2] in LANG_INFO:
        return LANGUAGE_NAMES.get(exported[1], exported[1])
    return LANGUAGE_NAMES.get(_words(file)[-1], "")


def split_hints(files: Sequence[LabelFile]) -> dict[str, str]:
    """Each file's split, from its name. A lone `test.csv` has none; beside `train.csv` it has."""
    hints = {file.name: _split_hint(file) for file in files if "split" not in file.roles}
    several = len(set(hints.values()) - {""}) > 1
    return {
        file.name: hints[file.name]
        for file in files
        if file.name in hints and (several or file.layout in ("paper", "audiofolder"))
    }


def _split_hint(file: LabelFile) -> str:
    named = {word for word in _words(file) if word in COMMON_SPLITS and file.layout != "sidecar"}
    folder = PurePosixPath(file.name).parent.name.lower()
    return named.pop() if len(named) == 1 else folder if folder in COMMON_SPLITS else ""


def _words(file: LabelFile) -> list[str]:
    return re.split(r"[\W_]+", _stem(file).lower())


def _stem(file: LabelFile) -> str:
    return PurePosixPath(file.name.removesuffix(".gz")).stem
