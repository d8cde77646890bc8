"""The files of one import, wherever they lie: on this disk, in storage or inside a zip."""

import codecs
import functools
import lzma
import os
import shutil
import zipfile
import zlib
from collections.abc import Callable, Container, Iterable, Iterator
from contextlib import AbstractContextManager, ExitStack, contextmanager, nullcontext
from dataclasses import dataclass, replace
from pathlib import Path, PurePosixPath

from annotation.importing.report import ImportReport, Outcome, Place
from earmark.audio.sounds import has_media_suffix
from earmark.errors import InputError
from earmark.files.opening import LABEL_SUFFIXES, detect_encoding, naming_errors
from earmark.messages import Message
from projects.files import scratch_folder

MAX_FILE_BYTES = 16 * 1024**3
MAX_PATH_LENGTH = 450
USUAL_CUT = 10  # Seconds, as in the paper.
MAX_ENTRIES = 200_000
MAX_UNPACKED_BYTES = 200 * 1024**3
# Past this size a zip must be at most MAX_RATIO times smaller; recordings shrink by half at best.
ALWAYS_UNPACKED_BYTES = 1024**3
MAX_RATIO = 100

_ENCRYPTED, _UTF8_NAME = 0x1, 0x800
_READ_ERRORS = (
    zipfile.BadZipFile,
    zlib.error,
    lzma.LZMAError,
    EOFError,
    NotImplementedError,
    ValueError,
)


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
            within = _name_of(path)
            for file in sorted(filter(Path.is_file, path.rglob("*"))):
                yield _local(file, file.relative_to(path).as_posix(), within)
        elif path.is_file():
            yield _local(path, path.name)
        else:
            raise InputError("There is no file or folder at %(path)s.", path=_printable(str(path)))


def recording_names(folder: Path) -> Iterator[str]:
    """The paths within a folder that end as media files do. It is quick, as it opens none."""
    for parent, folders, files in os.walk(folder):
        folders[:] = [name for name in folders if not name.startswith((".", "__MACOSX"))]
        prefix = f"{Path(parent).relative_to(folder).as_posix()}/".removeprefix("./")
        yield from (prefix + name for name in files if name[0] != "." and has_media_suffix(name))


def file_in_folder(folder: Path, name: str) -> Source:
    return _local(folder / name, name, _name_of(folder))


def _name_of(folder: Path) -> str:
    return _printable(folder.resolve().name) or "folder"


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


def path_tails(path: str) -> list[str]:
    """For `a/b.wav`, that and `b.wav`."""
    parts = path.split("/")
    return ["/".join(parts[start:]) for start in range(len(parts))]


def unzipped(
    source: Source, stack: ExitStack, report: ImportReport, encoding: str
) -> Iterator[Source]:
    """The zip's files, each unpacked on demand until `stack` closes. `encoding` is of the names."""
    try:
        archive = stack.enter_context(zipfile.ZipFile(stack.enter_context(source.open())))
    except _READ_ERRORS as error:
        raise InputError("%(name)s is not a zip, or is damaged.", name=source.path) from error
    entries = [entry for entry in archive.infolist() if not entry.filename.endswith(("/", "\\"))]
    _check_limits(source, entries)
    within = str(PurePosixPath(source.path).with_suffix(""))
    names = _names(source, entries, report, encoding)
    for entry, name in sorted(zip(entries, names, strict=True), key=lambda pair: pair[1]):
        try:
            name = "/".join(safe_parts(name))
        except InputError as error:
            report.add(Outcome.REFUSED, Place(source.path), detail=error)
        else:
            opener = functools.partial(_unpacked, archive, entry, f"{within}/{name}")
            yield Source(name, entry.file_size, opener, within)


def _check_limits(source: Source, entries: list[zipfile.ZipInfo]) -> None:
    if len(entries) > MAX_ENTRIES:
        raise InputError(
            "%(name)s holds more than %(limit)s files.",
            name=source.path,
            limit=format(MAX_ENTRIES, ","),
        )
    limit = min(MAX_UNPACKED_BYTES, max(ALWAYS_UNPACKED_BYTES, MAX_RATIO * source.size))
    if sum(entry.file_size for entry in entries) > limit:
        raise InputError(
            "%(name)s unpacks to more than %(limit)s GB, the limit for a zip of its size.",
            name=source.path,
            limit=limit // 1024**3,
        )
    if any(entry.flag_bits & _ENCRYPTED for entry in entries):
        raise InputError("%(name)s is protected by a password.", name=source.path)


def _names(
    source: Source, entries: list[zipfile.ZipInfo], report: ImportReport, encoding: str
) -> Iterator[str]:
    """The entries' names, decoded: Windows and macOS use their own encoding without saying so."""
    unmarked = [
        entry.filename
        for entry in entries
        if not (entry.flag_bits & _UTF8_NAME or entry.orig_filename.isascii())
        and entry.filename == entry.orig_filename
    ]
    data = "\n".join(unmarked).encode("cp437")
    # macOS writes UTF-8, whatever the encoding of the tables inside.
    is_named = encoding and not encoding.lower().startswith("utf")
    among = [codecs.lookup(encoding).name] if is_named else ["gb18030", "cp437"]
    with naming_errors(source.path):
        detected = detect_encoding(data, ["utf_8", *among])
    if not is_named and detected != "utf_8":
        guess = Message(
            "The names in %(name)s were read as %(encoding)s, which is a guess. If they look "
            "wrong, name their encoding.",
            name=source.path,
            encoding=detected,
        )
        report.add(Outcome.WARNING, Place(source.path), detail=guess)
    lines = data.decode(detected).split("\n")
    decoded = dict(zip(unmarked, lines, strict=True)) if len(lines) == len(unmarked) else {}
    return (decoded.get(entry.filename, entry.filename) for entry in entries)


@contextmanager
def _unpacked(archive: zipfile.ZipFile, entry: zipfile.ZipInfo, name: str) -> Iterator[Path]:
    with scratch_folder() as folder:
        try:
            with archive.open(entry) as packed, (folder / "entry").open("wb") as file:
                shutil.copyfileobj(packed, file)
        except _READ_ERRORS as error:
            raise InputError(
                "%(name)s cannot be unpacked: %(cause)s.", name=name, cause=str(error)
            ) from error
        yield folder / "entry"
