"""Turns a file's bytes into text."""

import re
from contextlib import suppress

import charset_normalizer

_EVERYDAY_CHINESE = re.compile(rb"[\xa1-\xd7][\xa1-\xfe]")  # GB2312's punctuation and first level.
_ASCII = bytes(range(128))


def detect_text(data: bytes, western: str = "cp1252") -> str | None:
    """Left to itself, the detector garbles UTF-8 that holds one rare character, and takes Chinese
    file names among English captions for Western accents. So those two cases come first.
    """
    with suppress(UnicodeError):
        return data.decode()
    if 4 * _EVERYDAY_CHINESE.subn(b"", data)[1] > len(data.translate(None, _ASCII)):
        with suppress(UnicodeError):
            return data.decode("gb18030")
    best = charset_normalizer.from_bytes(data, cp_isolation=["utf_16", "gb18030", western]).best()
    return None if best is None else str(best)
