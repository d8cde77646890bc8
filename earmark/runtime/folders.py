"""The data folder (EARMARK_HOME) and the caches in it."""

import os
from collections.abc import Collection
from pathlib import Path


def data_folder() -> Path:
    return Path(os.environ.get("EARMARK_HOME") or "~/.earmark").expanduser().resolve()


def cache_folder(subject: str) -> Path:
    """A folder that may be deleted at any time, and is never backed up."""
    folder = data_folder() / "cache" / subject
    folder.mkdir(parents=True, exist_ok=True)
    return folder


def remove_cached_features(hashes: Collection[str]) -> None:
    """Removes the features and embeddings of the sounds with these content hashes."""
    for folder in [*cache_folder("features").iterdir(), *cache_folder("embeddings").iterdir()]:
        for content_hash in hashes if folder.is_dir() else ():
            for parent in (folder, folder / content_hash[:2]):  # Features have subfolders.
                (parent / f"{content_hash}.npy").unlink(missing_ok=True)
