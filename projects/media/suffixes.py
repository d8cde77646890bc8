"""The file suffix under which an original is stored."""

import re
from pathlib import Path

# What libsndfile reads, and so every audio tool. Exports copy such originals as they are.
PLAIN_AUDIO = frozenset([".wav", ".flac", ".ogg", ".opus", ".mp3", ".aif", ".aiff"])


def stored_suffix(name: str, *, is_film: bool) -> str:
    """The file's own suffix, or `.video` if a video (an .ogg, say) would pass for audio."""
    suffix = re.sub(r"[^.a-z0-9]", "", Path(name).suffix.lower())[:8].rstrip(".")
    return ".video" if is_film and suffix in PLAIN_AUDIO else suffix
