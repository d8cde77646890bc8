"""Imports audio and video: several files at a time, and long ones cut if the admin asked."""

import math
import os
from collections.abc import Collection, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import asdict
from pathlib import Path
from typing import Any, NamedTuple

from annotation.importing.catalogue import Catalogue, clip_names, could_be
from annotation.importing.changes import Change
from annotation.importing.report import Outcome, Place, Report
from annotation.importing.sources import USUAL_CUT, Source
from annotation.models.imports import Import
from ml.audio import open_media
from ml.errors import InputError
from ml.progress import Progress
from projects.media.recordings import (
    SHORTEST_PIECE,
    content_hash,
    stated_duration,
    store_pieces,
    store_recording,
)

MAX_HOURS = 12
THREADS = min(4, 1 + (os.cpu_count() or 1))  # One more than cores, as each waits for the disk.


class _Examined(NamedTuple):
    digest: str
    seconds: float
    media: dict[str, Any]


class RecordingImporter:
    def __init__(
        self, batch: Import, catalogue: Catalogue, report: Report, progress: Progress, dry_run: bool
    ) -> None:
        self.batch, self.catalogue, self.report = batch, catalogue, report
        self.progress, self.dry_run = progress, dry_run
        self.defaults = {key: value for key in ("scene", "split") if (value := getattr(batch, key))}
        self.unwanted: set[str] = set()  # Content that was stored, and then refused.

    def changes(
        self, sources: Sequence[Source], labelled: Collection[str]
    ) -> Iterator[list[Change]]:
        """One list for each file. The pieces of a recording must be saved together."""
        names = clip_names(sources, labelled)
        waiting = self.catalogue.waiting_for(names.values())
        pool = ThreadPoolExecutor(THREADS)
        try:
            work = [pool.submit(self._examine, source, names[source.path]) for source in sources]
            for done, (source, examining) in enumerate(zip(sources, work, strict=True), start=1):
                name = names[source.path]
                try:
                    found = examining.result()
                    self.report.long_recordings += found.seconds >= USUAL_CUT + SHORTEST_PIECE
                    if self._is_to_cut(found.seconds):
                        yield self._pieces(source, name, found)
                    else:
                        yield [self._whole(source, name, found, waiting[name])]
                except InputError as error:
                    self.report.add(Outcome.REFUSED, Place(source.path), detail=error)
                self.progress("Reading recordings", done, len(sources))
        finally:
            pool.shutdown(cancel_futures=True)

    def _examine(self, source: Source, name: str) -> _Examined:
        """The slow part, which runs in threads and so leaves the database alone."""
        with source.open() as path:
            seconds = stated_duration(path, source.path) or _counted_duration(path, source.path)
            if seconds > MAX_HOURS * 3600:
                raise InputError(
                    "%(name)s is longer than %(limit)s hours.", name=source.path, limit=MAX_HOURS
                )
            digest = content_hash(path)
            if self.dry_run or self._is_to_cut(seconds) or self.catalogue.holder(name, digest):
                return _Examined(digest, seconds, {"content_hash": digest, "duration": seconds})
            recording = store_recording(self.batch.project, path, source.path)
        return _Examined(digest, seconds, asdict(recording))

    def _is_to_cut(self, seconds: float) -> bool:
        return bool(self.batch.cut) and seconds >= (self.batch.cut or 0) + SHORTEST_PIECE

    def _whole(self, source: Source, name: str, found: _Examined, fits: Sequence[str]) -> Change:
        place = Place(source.path)
        if holder := self.catalogue.holder(name, found.digest):
            self.catalogue.arrivals[source.path] = holder
            return Change(holder, place, defaults=self.defaults, media=found.media)
        if len(fits) > 1:
            self.report.add(Outcome.AMBIGUOUS, place, name, could_be(name, fits))
        elif fits and fits[0] != name and self._is_free(fits[0], found.digest):
            self.report.add(Outcome.MATCHED, place, fits[0], f"{name} → {fits[0]}")
            name = fits[0]
        free = [choice for choice in (name, source.path) if self._is_free(choice, found.digest)]
        if not free:
            self.unwanted.add(found.digest)
            raise _name_taken(source, name)
        self.catalogue.add(free[0], found.digest)
        self.catalogue.arrivals[source.path] = free[0]
        return Change(free[0], place, defaults=self.defaults, media=found.media)

    def _pieces(self, source: Source, name: str, found: _Examined) -> list[Change]:
        seconds, place = self.batch.cut or 0, Place(source.path)
        earlier = self.catalogue.pieces.get(name, [])
        if earlier and self.catalogue.cuts.get((name, earlier[0])) == found.digest:
            media = [(piece, {"content_hash": self.catalogue.hashes[piece]}) for piece in earlier]
            return [Change(piece, place, defaults=self.defaults, media=own) for piece, own in media]
        stem = name.rpartition(".")[0] or name
        offsets = [seconds * n for n in range(math.ceil(found.seconds / seconds))]
        if any(self.catalogue.hashes.get(_piece_name(stem, offset)) for offset in offsets):
            stem = source.path  # With its suffix, since talk.mp4 may lie beside talk.wav.
        if earlier and stem == name:
            raise _name_taken(source, name)
        changes = []
        for offset, media_fields in self._cut(source, found, offsets):
            piece = _piece_name(stem, round(offset / seconds) * seconds)
            facts = {"source": name, "offset": round(offset, 6)}
            changes.append(Change(piece, place, facts, self.defaults, media_fields, found.digest))
        if not all(self._is_free(c.name, c.media["content_hash"]) for c in changes):
            self.unwanted.update(change.media["content_hash"] for change in changes)
            raise _name_taken(source, name)
        for change in changes:
            self.catalogue.add(change.name, change.media["content_hash"])
            self.catalogue.pieces[name].append(change.name)
        return changes

    def _cut(
        self, source: Source, found: _Examined, offsets: Sequence[float]
    ) -> Iterator[tuple[float, dict[str, Any]]]:
        if self.dry_run:
            for offset in offsets:
                if found.seconds - offset >= SHORTEST_PIECE:
                    yield offset, {"content_hash": f"{found.digest}@{offset}"}
            return
        with source.open() as path:
            pieces = store_pieces(self.batch.project, path, self.batch.cut or 0, source.path)
            for done, (offset, recording) in enumerate(pieces, start=1):
                self.progress("Cutting a recording", done, len(offsets))
                yield offset, asdict(recording)

    def _is_free(self, name: str, digest: str) -> bool:
        return self.catalogue.hashes.get(name, "") in ("", digest)


def _counted_duration(path: Path, name: str) -> float:
    """A browser's recorder, for one, does not write the length into its files."""
    with open_media(path, name) as container:
        return float(sum(frame.samples / frame.rate for frame in container.decode(audio=0)))


def _piece_name(stem: str, offset: float) -> str:
    return f"{stem}_{offset:04.7g}s.wav"


def _name_taken(source: Source, name: str) -> InputError:
    return InputError(
        "%(file)s was not imported: the project has a different recording called %(name)s. "
        "Rename the file, or delete that clip first.",
        file=source.path,
        name=name,
    )
