"""Turns a file's bytes into text."""

import logging

import charset_normalizer

logger = logging.getLogger(__name__)


def detect_text(data: bytes, name: str, western: str = "cp1252") -> str | None:
    """Left to choose among all encodings, the detector garbles short tables."""
    likely = ["ascii", "utf_8", "utf_16", "gb18030", western]
    found = charset_normalizer.from_bytes(data, cp_isolation=likely).best()
    if found is None:
        return None
    if found.encoding in ("gb18030", western):
        logger.warning("%s was read as %s. Check its names and captions.", name, found.encoding)
    return str(found)
