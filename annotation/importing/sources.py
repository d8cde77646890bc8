"""The files of one import, wherever they lie: on this disk, in storage or inside a zip."""

import os
from collections.abc import Callable, Container, Iterable, Iterator
from contextlib import AbstractContextManager, nullcontext
from dataclasses import dataclass, replace
from pathlib import Path, PurePosixPath

from earmark.audio.sounds import has_media_suffix
from earmark.errors import InputError
from earmark.files import LABEL_SUFFIXES

MAX_FILE_BYTES = 16 * 1024**3
MAX_PATH_LENGTH = 450
USUAL_CUT = 10  # Seconds, as in the paper.


@dataclass(frozen=True)
class Source:
    name: str  # Its path inside the folder or zip that was given, or its own name.
    size: int
    open: Callable[[], AbstractContextManager[Path]]
    within: str = ""  # The name of that folder or zip.

    @property
    def path(self) -> str:
        return f"{self.within}/{self.name}" if self.within else self.name

    @property
    def suffix(self) -> str:
        return PurePosixPath(self.name).suffix.lower().strip()

    @property
    def is_system_file(self) -> bool:
        """Whether it is a hidden or temporary file inside a folder or zip."""
        return bool(self.within) and any(
            part.startswith((".", "~$")) or part in ("__MACOSX", "Thumbs.db", "desktop.ini")
            for part in self.name.split("/")
        )

    def with_unique_path(self, paths: Container[str]) -> "Source":
        """Itself, or a numbered copy if its path is among `paths`."""
        source, copy = self, 1
        while source.path in paths:
            copy += 1
            source = replace(self, within=f"{self.within} ({copy})".strip())
        return source

    def kind(self) -> str:
        """`media`, `labels`, or nothing for what merely lies in the same folder."""
        if has_media_suffix(self.name):
            return "media"
        if self.name.lower().strip().endswith(LABEL_SUFFIXES):
            return "labels"
        if self.within:
            return ""
        from earmark.audio.decoding import open_media  # Keeps FFmpeg out of the web process.

        try:
            with self.open() as path, open_media(path):
                return "media"
        except InputError:
            return "labels"


def local_sources(paths: Iterable[Path]) -> Iterator[Source]:
    for path in paths:
        if path.is_dir():
            within = _printable(path.resolve().name) or "folder"
            for file in sorted(filter(Path.is_file, path.rglob("*"))):
                yield _local(file, file.relative_to(path).as_posix(), within)
        elif path.is_file():
            yield _local(path, path.name)
        else:
            raise InputError("There is no file or folder at %(path)s.", path=_printable(str(path)))


def safe_parts(path: str) -> list[str]:
    """The parts of a path that came from outside; refuses one that leads out of its folder."""
    parts = [part for part in path.replace("\\", "/").split("/") if part not in ("", ".")]
    if not parts or ".." in parts or path[0] in "/\\" or "\0" in path:
        raise InputError("%(name)s points outside its folder.", name=path.replace("\0", ""))
    return parts


def check_size(name: str, size: int) -> None:
    if size > MAX_FILE_BYTES:
        raise InputError(
            "%(name)s is larger than %(limit)s GB.", name=name, limit=MAX_FILE_BYTES // 1024**3
        )
    if len(name) > MAX_PATH_LENGTH:
        raise InputError(
            "The name of %(name)s… is longer than %(limit)s characters.",
            name=name[:60],
            limit=MAX_PATH_LENGTH,
        )


def _local(file: Path, name: str, within: str = "") -> Source:
    def opener() -> AbstractContextManager[Path]:
        if not os.access(file, os.R_OK):
            raise InputError("%(name)s may not be read by this user.", name=_printable(name))
        return nullcontext(file)

    return Source(_printable(name), file.stat().st_size, opener, within)


def _printable(name: str) -> str:
    """Replaces bytes that are not UTF-8, which could be neither stored nor shown."""
    return name.encode(errors="surrogateescape").decode(errors="replace")
