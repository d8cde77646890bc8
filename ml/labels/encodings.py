# ruff: noqa
"""Only until its callers import from the new place."""

from ml.labels.tables import UNICODE, check_encoding
from ml.labels.tables import detect_encoding as _detect


def detect_encoding(data: bytes, western: str = "cp1252") -> str:
    return _detect(data, ["utf_16", "gb18030", western])
