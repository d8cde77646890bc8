"""Turns a file's bytes into text."""

import re
from contextlib import suppress

import charset_normalizer

_ASCII = bytes(range(128))
_EVERYDAY_CHINESE = re.compile(rb"[\xa1-\xd7][\xa1-\xfe]")  # GB2312's punctuation and first level.
# 医院 in GB18030 is also valid UTF-8, for ҽԺ.
_EITHER = re.compile(rb"(?=.*[\xc6-\xd7])(?:[\xc2-\xd7][\xa1-\xbf]){2,}+")


def detect_text(data: bytes, western: str = "cp1252") -> str | None:
    """The detector only hears the doubtful cases. Asked about all, it garbles UTF-8 that holds one
    rare character, and takes Chinese file names among English captions for Western accents.
    """
    high = data.translate(None, _ASCII)
    if _EITHER.fullmatch(high):
        return _best(data, ["utf_8", "gb18030"])
    with suppress(UnicodeError):
        return data.decode()
    if 2 * _EVERYDAY_CHINESE.subn(b"", data)[1] > len(high) / 2:
        with suppress(UnicodeError):
            return data.decode("gb18030")
    return _best(data, ["utf_16", "gb18030", western])


def _best(data: bytes, candidates: list[str]) -> str | None:
    best = charset_normalizer.from_bytes(data, cp_isolation=candidates).best()
    return None if best is None else str(best)
