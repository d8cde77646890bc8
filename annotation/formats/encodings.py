"""Which encoding a file's bytes are in."""

import math

import charset_normalizer

UNICODE = ("utf_8", "utf_16")
# Other text is seldom valid in these by chance, so they win however odd the result looks.
_STRICT = (*UNICODE, "gb2312")


def detect_encoding(data: bytes, western: str = "cp1252") -> str:
    likely = [*_STRICT, "gb18030", western]
    fits = charset_normalizer.from_bytes(data, cp_isolation=likely, threshold=math.inf)
    names = [name for fit in fits for name in fit.could_be_from_charset]
    best = next((name for name in (*_STRICT, *names) if name in names), "utf_8")
    return "gb18030" if best == "gb2312" else best  # Its superset, as editors save it.
