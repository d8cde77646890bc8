"""The data folder (EARMARK_HOME) and the caches in it."""

import os
import uuid
from collections.abc import Collection, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import IO


def data_folder() -> Path:
    return Path(os.environ.get("EARMARK_HOME") or "~/.earmark").expanduser().resolve()


def cache_folder(subject: str) -> Path:
    """A folder that may be deleted at any time, and is never backed up."""
    folder = data_folder() / "cache" / subject
    folder.mkdir(parents=True, exist_ok=True)
    return folder


@contextmanager
def cache_file(path: Path) -> Iterator[IO[bytes]]:
    """A file to write, which gets its name only when it is whole, since others may be reading."""
    path.parent.mkdir(parents=True, exist_ok=True)
    partial = path.with_name(uuid.uuid4().hex)
    with partial.open("wb") as file:
        yield file
    partial.replace(path)


def remove_cached_features(hashes: Collection[str]) -> None:
    """Removes the features and embeddings of the sounds with these content hashes."""
    for folder in [*cache_folder("features").iterdir(), *cache_folder("embeddings").iterdir()]:
        for content_hash in hashes if folder.is_dir() else ():
            for parent in (folder, folder / content_hash[:2]):  # Features have subfolders.
                (parent / f"{content_hash}.npy").unlink(missing_ok=True)
