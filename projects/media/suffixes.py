"""What an original's suffix promises about its contents."""

import re
from pathlib import Path

# What libsndfile reads, and so every audio tool. Exports copy such originals as they are.
PLAIN_AUDIO = frozenset([".wav", ".flac", ".ogg", ".opus", ".mp3", ".aif", ".aiff"])


def stored_suffix(name: str, *, is_film: bool) -> str:
    """The file's own, unless a film would pass for plain audio: an .ogg file can show faces."""
    suffix = re.sub(r"[^.a-z0-9]", "", Path(name).suffix.lower())[:8].rstrip(".")
    return ".video" if is_film and suffix in PLAIN_AUDIO else suffix
