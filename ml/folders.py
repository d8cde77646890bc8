"""Where this machine keeps Earmark's data, and what it can compute again."""

import os
from pathlib import Path


def data_folder() -> Path:
    return Path(os.environ.get("EARMARK_HOME") or "~/.earmark").expanduser().resolve()


def cache_folder(subject: str) -> Path:
    """A folder that may be deleted at any time, and is never backed up."""
    folder = data_folder() / "cache" / subject
    folder.mkdir(parents=True, exist_ok=True)
    return folder
