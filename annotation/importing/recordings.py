"""Imports audio and video, and cuts it: at a fixed length, or at the times of its captions."""

import os
from collections import defaultdict
from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import asdict
from itertools import pairwise
from pathlib import Path
from typing import Any, NamedTuple

from django.utils.translation import gettext as _

from annotation.importing.given_files import USUAL_CUT, Source
from annotation.importing.matching import Catalogue, ambiguity_message, clip_names, length_warning
from annotation.importing.report import ImportReport, Outcome, Place
from annotation.importing.storing import Change, ChangeWriter
from annotation.models import Import
from earmark.audio.decoding import header_duration, open_media, sound_track
from earmark.audio.sounds import content_hash
from earmark.errors import InputError
from earmark.files.clip_names import (
    SAME_LENGTH,
    Excerpt,
    NameIndex,
    Part,
    piece_name,
    without_suffix,
)
from earmark.progress import Progress
from projects.files import local_copy
from projects.media.recordings import (
    SHORTEST_PIECE,
    stated_duration,
    store_parts,
    store_pieces,
    store_recording,
)
from projects.models import Clip, Project

MAX_HOURS = 12
SHORTFALL = 0.9  # Of the stated length. Some headers only estimate it.
THREADS = min(4, 1 + (os.cpu_count() or 1))  # One more than cores, as each waits for the disk.


class _Probe(NamedTuple):
    digest: str
    seconds: float
    promised: float  # Seconds, by the file's header.
    media: dict[str, Any]


class RecordingImporter:
    def __init__(
        self, batch: Import, catalogue: Catalogue, writer: ChangeWriter, progress: Progress
    ) -> None:
        self.batch, self.catalogue, self.writer = batch, catalogue, writer
        self.report, self.progress, self.dry_run = writer.report, progress, writer.dry_run
        self.defaults = {key: value for key in ("scene", "split") if (value := getattr(batch, key))}
        self.refused_hashes: set[str] = set()  # Content that was stored, and then refused.

    def changes(
        self, sources: Sequence[Source], labelled: Collection[str], timed: Collection[str] = ()
    ) -> Iterator[list[Change]]:
        """Yields a list of changes for each file. Each list must be saved in one transaction.

        `timed` are the recordings that this import has captions with a start and an end for.
        """
        names = clip_names(sources, labelled)
        waiting = self.catalogue.match_clips_without_media(names.values())
        with_parts = self._with_parts(names.values(), timed)
        pool = ThreadPoolExecutor(THREADS)
        try:
            work = [
                pool.submit(self._probe, source, name, name in with_parts)
                for source in sources
                for name in [names[source.path]]
            ]
            for done, (source, future) in enumerate(zip(sources, work, strict=True), start=1):
                name = names[source.path]
                try:
                    found = future.result()
                    self.report.long_recordings += found.seconds >= USUAL_CUT + SHORTEST_PIECE
                    yield self._changes_of(source, name, found, waiting[name], name in with_parts)
                except InputError as error:
                    self.report.add(Outcome.REFUSED, Place(source.path), detail=error)
                self.progress("Reading recordings", done, len(sources))
        finally:
            pool.shutdown(cancel_futures=True)

    def _with_parts(self, names: Iterable[str], timed: Collection[str]) -> set[str]:
        """The recordings to store whole even if cut, since timed captions need parts of them."""
        hashes, parts = self.catalogue.hashes, self.catalogue.parts.by_clip
        waiting = (part.recording for clip, part in parts.items() if part.end and not hashes[clip])
        index = NameIndex([*timed, *waiting])
        return {name for name in names if index.find(name)}

    def _changes_of(
        self, source: Source, name: str, found: _Probe, fits: Sequence[str], has_parts: bool
    ) -> list[Change]:
        if not (seconds := self._piece_length(name, found.digest, found.seconds)):
            changes = [self._whole(source, name, found, fits)]
            self._check_length(source, found, changes)
            return changes
        if self.batch.cut not in (None, seconds):
            detail = _(
                "%(name)s is not cut at %(wanted)g s, because the project has it cut at "
                "%(seconds)g s. To cut it anew, first undo that import or delete its pieces."
            ) % {"name": name, "wanted": self.batch.cut, "seconds": seconds}
            self.report.add(Outcome.WARNING, Place(source.path), name, detail)
        # Its metadata may have come first, or it may have been imported whole.
        known = self.catalogue.earlier_clip(name, found.digest) or (
            fits[0] if len(fits) == 1 else ""
        )
        clip = self.batch.project.clips.filter(name=known).first()
        whole = [Change(known, Place(source.path))] if clip else []
        if has_parts:
            whole = [self._whole(source, name, found, fits)]
        pieces = self._pieces(source, name, found, seconds, clip)
        self._check_length(source, found, pieces)
        for change in whole:
            change.facts |= state_of_whole(clip)
        return pieces + whole

    def _probe(self, source: Source, name: str, has_parts: bool) -> _Probe:
        """Hashes, measures and stores a file. It runs in a thread, so it makes no query."""
        with source.open() as path:
            seconds = stated_duration(path, source.path) or _decoded_duration(path, source.path)
            if seconds > MAX_HOURS * 3600:
                raise InputError(
                    "%(name)s is longer than %(limit)s hours.", name=source.path, limit=MAX_HOURS
                )
            digest, promised = content_hash(path), header_duration(path, source.path)
            media = {"content_hash": digest, "duration": seconds}
            is_only_cut = self._piece_length(name, digest, seconds) and not has_parts
            if not (self.dry_run or is_only_cut or self.catalogue.earlier_clip(name, digest)):
                media = asdict(store_recording(self.batch.project, path, source.path))
        return _Probe(digest, seconds, promised, media)

    def _check_length(self, source: Source, found: _Probe, changes: Sequence[Change]) -> None:
        seconds = sum(change.media.get("duration", 0) for change in changes)
        if 0 < seconds < SHORTFALL * found.promised - 0.1:
            detail = _(
                "%(name)s has %(seconds).1f s of sound, but its header says %(promised).1f s. "
                "It may have been cut off in copying."
            )
            details = {"name": source.path, "seconds": seconds, "promised": found.promised}
            self.report.add(Outcome.WARNING, Place(source.path), detail=detail % details)

    def _piece_length(self, name: str, digest: str, seconds: float) -> float:
        """The seconds to cut at, or 0 for not at all. One that was cut before keeps its length."""
        if cut := self.catalogue.cut_of(name, digest):
            return cut.seconds
        wanted = self.batch.cut or 0
        return wanted if seconds >= wanted + SHORTEST_PIECE else 0

    def _whole(self, source: Source, name: str, found: _Probe, fits: Sequence[str]) -> Change:
        place = Place(source.path)
        if earlier_clip := self.catalogue.earlier_clip(name, found.digest):
            self.catalogue.clip_by_path[source.path] = earlier_clip
            return Change(earlier_clip, place, defaults=self.defaults, media=found.media)
        if len(fits) > 1:
            self.report.add(Outcome.AMBIGUOUS, place, name, ambiguity_message(name, fits))
        elif fits and fits[0] != name and self._is_free(fits[0], found.digest):
            self.report.add(Outcome.MATCHED, place, fits[0], f"{name} → {fits[0]}")
            name = fits[0]
        name = self._make_room_for_whole(name, found.media["duration"], place)
        free = [choice for choice in (name, source.path) if self._is_free(choice, found.digest)]
        if not free:
            self.refused_hashes.add(found.digest)
            raise _name_taken(source, name)
        self.catalogue.add(free[0], found.digest, found.media["duration"])
        self.catalogue.clip_by_path[source.path] = free[0]
        return Change(free[0], place, defaults=self.defaults, media=found.media)

    def _make_room_for_whole(self, name: str, seconds: float, place: Place) -> str:
        """Returns a whole recording's clip name, first renaming a part that has that name."""
        catalogue = self.catalogue
        part = catalogue.parts.by_clip.get(name)
        if not part or part.recording != name or catalogue.hashes[name]:
            return name
        if part.is_all_of(seconds) and len(catalogue.parts.of(name)) == 1:
            if part.differs_from(seconds):
                self.report.add(Outcome.WARNING, place, name, length_warning(name, part, seconds))
            return name
        piece = catalogue.free_name(part)
        if self.batch.project.clips.filter(name=name).exclude(snapshot_entries=None).exists():
            # Scores and exports of a snapshot go by its clips' names, so this one has to stay.
            piece, part = name, part._replace(recording=f"{name} (whole)", link="")
        facts = {"name": piece, "source": part.link or part.recording}
        self.writer.save([Change(name, place, facts)], {})
        catalogue.parts.remove(name)
        catalogue.add(piece)
        catalogue.add_part(piece, part)
        return part.recording

    def _pieces(
        self, source: Source, name: str, found: _Probe, seconds: float, whole: Clip | None
    ) -> list[Change]:
        """A change for each piece. Only those that the project lacks are cut."""
        catalogue, cut = self.catalogue, self.catalogue.cut_of(name, found.digest)
        offsets = [seconds * n for n in range(int((found.seconds - SHORTEST_PIECE) // seconds) + 1)]
        if cut:
            name, stem = cut.recording, next(iter(cut.pieces.values())).rpartition("_")[0]
        else:
            stem = self._stem_for_pieces(source, name, offsets, seconds)
        present = {round(at / seconds): piece for at, piece in cut.pieces.items()} if cut else {}
        defaults = inherited_facts(whole) | self.defaults

        def change(piece: str, facts: dict[str, Any], media: dict[str, Any]) -> Change:
            media = media | {"cut_from": found.digest}
            return Change(piece, Place(source.path), facts, defaults, media, found.digest, seconds)

        kept, new = [], []
        for piece in present.values():
            media = {"content_hash": catalogue.hashes[piece], "duration": catalogue.seconds[piece]}
            kept.append(change(piece, {}, media))
        if len(present) >= len(offsets):
            return kept
        for offset, media in self._cut(source, found, offsets, seconds):
            if (number := round(offset / seconds)) not in present:
                facts = {"source": name, "offset": round(offset, 6)} | state_of_piece(whole)
                new.append(change(piece_name(stem, number * seconds), facts, media))
        if not all(self._is_free(each.name, each.media["content_hash"]) for each in new):
            self.refused_hashes.update(each.media["content_hash"] for each in new)
            raise _name_taken(source, name)
        for each in new:
            start, length = each.facts["offset"], each.media["duration"]
            catalogue.add(each.name, each.media["content_hash"], length)
            catalogue.add_part(each.name, Part(name, start, start + length))
            catalogue.add_piece(found.digest, name, seconds, each.name, start)
        return kept + new

    def _stem_for_pieces(
        self, source: Source, name: str, offsets: Sequence[float], seconds: float
    ) -> str:
        stem = name.rpartition(".")[0] or name
        if any(self._is_other_clip(stem, Part(name, at, at + seconds)) for at in offsets):
            stem = source.path  # With its suffix, since talk.mp4 may lie beside talk.wav.
        if name in self.catalogue.cut_names and stem == name:
            raise _name_taken(source, name)
        return stem

    def _is_other_clip(self, stem: str, part: Part) -> bool:
        """Whether the piece's name is taken by a clip that has audio, or other times."""
        name = piece_name(stem, part.start)
        own = self.catalogue.parts.by_clip.get(name, part)
        return bool(self.catalogue.hashes.get(name)) or not own.has_times_of(part)

    def _cut(
        self, source: Source, found: _Probe, offsets: Sequence[float], seconds: float
    ) -> Iterator[tuple[float, dict[str, Any]]]:
        if self.dry_run:
            for start, end in pairwise([*offsets, found.seconds]):
                yield start, {"content_hash": f"{found.digest}@{start}", "duration": end - start}
            return
        with source.open() as path:
            pieces = store_pieces(self.batch.project, path, seconds, source.path)
            for done, (offset, recording) in enumerate(pieces, start=1):
                self.progress("Cutting a recording", done, len(offsets))
                yield offset, asdict(recording)

    def _is_free(self, name: str, digest: str) -> bool:
        return self.catalogue.hashes.get(name, "") in ("", digest)


def _decoded_duration(path: Path, name: str) -> float:
    """Decodes the file to measure it. A browser's recorder, for one, writes no length."""
    with open_media(path, name) as container:
        frames = container.decode(sound_track(container))
        return float(sum(frame.samples / frame.rate for frame in frames))


def _name_taken(source: Source, name: str) -> InputError:
    return InputError(
        "%(file)s was not imported: the project has a different recording called %(name)s. "
        "Rename the file, or delete that clip first.",
        file=source.path,
        name=name,
    )


def inherited_facts(whole: Clip | None) -> dict[str, Any]:
    """What a recording's pieces get from it, unless they have their own."""
    if whole is None:
        return {}
    facts = {
        "split": whole.split if whole.split_is_given else "",
        "scene": whole.scene.name if whole.scene else "",
        "licence": whole.licence,
        "author": whole.author,
    }
    return {key: value for key, value in facts.items() if value}


class PartCutter:
    def __init__(
        self, project: Project, catalogue: Catalogue, report: ImportReport, dry_run: bool
    ) -> None:
        self.project, self.catalogue, self.report = project, catalogue, report
        self.dry_run = dry_run

    def changes(self, places: Mapping[str, Place], progress: Progress) -> Iterator[list[Change]]:
        """One list for each recording. `places` has the clips that this import is about."""
        waiting = self._waiting()
        with_sound = (name for name, digest in self.catalogue.hashes.items() if digest)
        found = NameIndex(with_sound).match(waiting) if waiting else {}
        for done, (recording, fits) in enumerate(found.items(), start=1):
            parts = waiting[recording]
            place = next((places[name] for name in (*parts, *fits) if name in places), None)
            if place and len(fits) == 1 and self._is_whole(fits[0], parts):
                yield self._cut(fits[0], parts, place)
            elif place and recording in self.catalogue.cut_names:
                detail = _(
                    "%(name)s was cut at other times than its captions have. Add it again, and "
                    "those parts will be cut too."
                )
                self.report.add(Outcome.WARNING, place, recording, detail % {"name": recording})
            progress("Cutting a recording", done, len(found))

    def _waiting(self) -> dict[str, dict[str, Part]]:
        waiting: dict[str, dict[str, Part]] = defaultdict(dict)
        for clip, part in self.catalogue.parts.by_clip.items():
            if part.end and not self.catalogue.hashes[clip] and clip != part.recording:
                waiting[part.recording][clip] = part
        return waiting

    def _is_whole(self, name: str, parts: Mapping[str, Part]) -> bool:
        """Whether the parts' times apply to this clip. A YouTube video's do not, to an excerpt."""
        excerpt = Excerpt.named(without_suffix(name.rpartition("/")[2]))
        is_excerpt = name in self.catalogue.parts.by_clip or (excerpt and excerpt.start is not None)
        return not (is_excerpt and any(part.link for part in parts.values()))

    def _cut(self, name: str, parts: Mapping[str, Part], place: Place) -> list[Change]:
        whole = self.project.clips.filter(name=name).first()
        digest = self.catalogue.hashes[name]
        seconds, defaults = self.catalogue.seconds[name], inherited_facts(whole)
        changes = [
            Change(piece, place, state_of_piece(whole), defaults, media | {"cut_from": digest})
            for piece, media in self._media(whole, parts, seconds)
        ]
        for change in changes:
            self.catalogue.add(change.name, change.media["content_hash"], change.media["duration"])
        for piece, part in parts.items():
            if (part.end or 0) - part.start > self.catalogue.seconds.get(piece, 0) + SAME_LENGTH:
                detail = _("%(piece)s reaches past the end of %(name)s, at %(seconds).1f s.")
                details = {"piece": piece, "name": name, "seconds": seconds}
                self.report.add(Outcome.WARNING, place, piece, detail % details)
        if whole and changes:
            part = next(iter(parts.values()))
            facts = state_of_whole(whole)
            facts["source"] = whole.source or part.link or part.recording  # They share a split.
            changes.append(Change(name, place, facts))
        if changes:
            self.report.add_once(Outcome.CUT, place, name)
        return changes

    def _media(
        self, whole: Clip | None, parts: Mapping[str, Part], seconds: float
    ) -> Iterator[tuple[str, dict[str, Any]]]:
        spans = {piece: (part.start, part.end or seconds) for piece, part in parts.items()}
        if self.dry_run or whole is None:
            for piece, (start, end) in spans.items():
                if start < seconds:
                    yield piece, {"content_hash": piece, "duration": min(end, seconds) - start}
            return
        with local_copy(whole.original) as path:
            for piece, recording in store_parts(self.project, path, spans, whole.name):
                yield piece, asdict(recording)


def state_of_whole(whole: Clip | None) -> dict[str, Any]:
    """The new state of a recording that was cut: `CUT`, unless people have worked on it."""
    if whole and (
        whole.state != Clip.State.ACTIVE or whole.captions.exists() or whole.assignments.exists()
    ):
        return {}
    return {"state": Clip.State.CUT}


def state_of_piece(whole: Clip | None) -> dict[str, Any]:
    return {"state": whole.state} if whole and whole.state == Clip.State.EXCLUDED else {}
