"""Which encoding a file's bytes are in."""

import chardet

UNICODE = ("utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-16-be")


def detect_encoding(data: bytes, western: str = "cp1252") -> str:
    """By chardet, because charset-normalizer takes some valid UTF-8 for something else."""
    likely = [*UNICODE, "gb18030", western]
    found = chardet.detect(
        data, max_bytes=len(data) + 1, include_encodings=likely, compat_names=False
    )
    return found["encoding"] or "utf-8"
