"""Reads zips. An entry is unpacked only when needed, and never under the zip's own path."""

import functools
import lzma
import shutil
import zipfile
import zlib
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path, PurePosixPath

from annotation.importing.report import Outcome, Place, Report
from annotation.importing.sources import Source, safe_parts
from earmark.errors import InputError
from earmark.files.tables import UNICODE, detect_encoding
from earmark.messages import Message
from projects.files import scratch_folder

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


def unzipped(source: Source, stack: ExitStack, report: Report, encoding: str) -> Iterator[Source]:
    """The zip's files, which can be opened until `stack` closes. `encoding` is their names'."""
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
    source: Source, entries: list[zipfile.ZipInfo], report: Report, encoding: str
) -> Iterator[str]:
    """The entries' names, decoded: Windows and macOS use their own encoding without saying so."""
    unmarked = [
        entry.filename
        for entry in entries
        if not (entry.flag_bits & _UTF8_NAME or entry.orig_filename.isascii())
        and entry.filename == entry.orig_filename
    ]
    data = "\n".join(unmarked).encode("cp437")
    detected = detect_encoding(data, ["gb18030", "cp437"])
    # macOS writes UTF-8, whatever the encoding of the tables inside.
    is_named = encoding and not encoding.lower().startswith("utf") and detected not in UNICODE
    text = data.decode(encoding if is_named else detected, errors="replace")
    if not is_named and detected not in UNICODE:
        guess = Message(
            "The names in %(name)s were read as %(encoding)s, which is a guess. If they look "
            "wrong, name their encoding.",
            name=source.path,
            encoding=detected,
        )
        report.add(Outcome.WARNING, Place(source.path), detail=guess)
    lines = text.split("\n")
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
