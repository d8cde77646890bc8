"""A recording that is known by its content, and fetched only when it is needed."""

import hashlib
from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, nullcontext
from dataclasses import dataclass
from pathlib import Path

MEDIA_SUFFIXES = frozenset(
    "3g2 3gp aac ac3 aif aifc aiff amr asf au avi caf eac3 flac flv m2ts m4a m4b m4v mka mkv mov "  # noqa: SIM905
    "mp2 mp3 mp4 mpeg mpg mts oga ogg ogv opus ts w64 wav wave weba webm wma wmv wv".split()
)


def has_media_suffix(name: str) -> bool:
    return "." in name and name.rpartition(".")[2].strip().lower() in MEDIA_SUFFIXES


def content_hash(path: Path) -> str:
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()


@dataclass(frozen=True, slots=True)
class Sound:
    name: str
    content_hash: str
    # Called only if no cache has what is wanted of it, since it may have to download the file.
    fetch: Callable[[], AbstractContextManager[Path]]

    @classmethod
    def from_file(cls, path: Path, name: str = "") -> "Sound":
        return cls(name or path.name, content_hash(path), lambda: nullcontext(path))


def recordings_in(path: Path) -> Iterator[tuple[Path, str]]:
    """Each media file with its name: in a folder, its relative path."""
    if not path.is_dir():
        yield path, path.name
        return
    for file in sorted(path.rglob("*")):
        relative = file.relative_to(path)
        is_hidden = any(part.startswith(".") for part in relative.parts)
        if file.is_file() and not is_hidden and has_media_suffix(file.name):
            yield file, relative.as_posix()
