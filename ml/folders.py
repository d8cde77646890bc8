"""The data folder (EARMARK_HOME) and the caches in it."""

import os
from pathlib import Path


def data_folder() -> Path:
    return Path(os.environ.get("EARMARK_HOME") or "~/.earmark").expanduser().resolve()


def cache_folder(subject: str) -> Path:
    """A folder that may be deleted at any time, and is never backed up."""
    folder = data_folder() / "cache" / subject
    folder.mkdir(parents=True, exist_ok=True)
    return folder
