"""Indexes the project's clips, and finds the one that each name in an import means."""

import posixpath
from collections import Counter, defaultdict
from collections.abc import Collection, Mapping, Sequence
from itertools import chain, count, groupby
from operator import attrgetter
from typing import Any, NamedTuple

from django.utils.translation import gettext as _

from annotation.importing.given_files import Source, path_tails
from annotation.importing.label_files import LabelTable
from annotation.importing.merging import FileLabels
from annotation.importing.report import ImportReport, Outcome, Place
from annotation.importing.rounds import IDS_IN_A_QUERY, NamedClip, clip_rows
from annotation.importing.storing import Change
from annotation.models import ImportedClip
from earmark.files.clip_names import NameIndex, Part, PartIndex, folders_differ, stem_of
from earmark.files.headings import CLIP_ROLES
from earmark.files.label_rows import ClipFacts, Label
from earmark.progress import batched
from projects.bulk import id_list
from projects.models import Project

_SHARED_WITH_PIECES = ("split", "scene", "licence", "author")
_roles = attrgetter(*CLIP_ROLES)
_NO_FACTS = _roles(ClipFacts(row=0))


class Cut(NamedTuple):
    recording: str
    seconds: float
    pieces: dict[float, str]  # Those that the project still has, by offset.


class Catalogue:
    """The stored clips with these `ids`, and those that the import adds."""

    def __init__(self, project: Project, ids: Collection[int]) -> None:
        self._project = project
        self.hashes: dict[str, str] = {}  # Empty for a clip without media.
        self.seconds: dict[str, float] = {}  # Of the clips with media.
        self.parts = PartIndex({})
        self.starts: dict[str, float] = {}
        columns = ("name", "content_hash", "source", "offset", "duration")
        for name, digest, *place in clip_rows(ids, *columns):
            self.hashes[name] = digest
            if digest:
                self.seconds[name] = place[-1] or 0
            if part := Part.of_clip(name, *place):
                self.add_part(name, part)
        self.by_content: dict[str, list[str]] = defaultdict(list)
        for name, digest in self.hashes.items():
            self.by_content[digest].append(name)
        self._earlier = {
            digest: NameIndex(names) for digest, names in self.by_content.items() if digest
        }
        self.clip_by_path: dict[str, str] = {}  # For each recording of this import.
        self.aliases: dict[str, str] = {}  # Names that an export of this project gave its clips.

        self.cuts: dict[str, list[Cut]] = defaultdict(list)  # By the whole recording's content.
        self.cut_names: set[str] = set()
        pieces = ImportedClip.objects.exclude(cut_from="").order_by("pk")
        for batch in batched(sorted(ids), IDS_IN_A_QUERY):
            for row in pieces.filter(clip__in=id_list(batch)).values_list(
                "cut_from", "clip__source", "cut_seconds", "clip__name", "clip__offset"
            ):
                self.add_piece(*row)

    def add_piece(
        self, digest: str, recording: str, seconds: float, name: str, offset: float | None
    ) -> None:
        cut = self.cut_of(recording, digest)
        if cut is None:
            self.cuts[digest].append(cut := Cut(recording, seconds, {}))
        cut.pieces[offset or 0] = name
        self.cut_names.add(recording)

    def cut_of(self, name: str, digest: str) -> Cut | None:
        """How this recording was cut, if it has been under this name or one like it."""
        cuts = self.cuts.get(digest, [])
        return next((cut for cut in cuts if stem_of(cut.recording) == stem_of(name)), None)

    def earlier_clip(self, name: str, digest: str) -> str | None:
        """The clip that had this recording before the import began, under this name or like it."""
        names = self._earlier[digest].find(name) if digest in self._earlier else []
        return next((other for other in names if not folders_differ(name, other)), None)

    def add(self, name: str, digest: str = "", seconds: float | None = None) -> None:
        self.hashes[name] = digest
        if seconds is not None:
            self.seconds[name] = seconds
        if name not in self.by_content[digest][-1:]:
            self.by_content[digest].append(name)

    def add_part(self, name: str, part: Part) -> None:
        self.parts.add(name, part)
        if part.link:
            self.starts[name] = part.start

    def is_captioned(self, name: str) -> bool:
        return self._project.captions.filter(clip__name=name).exists()

    def free_name(self, part: Part) -> str:
        numbered = (f"{part.recording} ({number})" for number in count(2))
        return next(name for name in chain(part.names(), numbered) if name not in self.hashes)

    def match_clips_without_media(self, names: Collection[str]) -> dict[str, list[str]]:
        """For each recording's name, the clips without media that it fits."""
        waiting = (name for name, digest in self.hashes.items() if not digest)
        return NameIndex(waiting, self.starts).match(names)


def clip_names(recordings: Sequence[Source], labelled: Collection[str]) -> Mapping[str, str]:
    """Each recording's clip name, by path: `audio/1.wav` is `1.wav` if the labels say so."""
    options = {source.path: path_tails(source.path) for source in recordings}
    uses = Counter(ending for own in options.values() for ending in own)
    shared = Counter(source.name for source in recordings)
    return {
        source.path: next(
            (name for name in options[source.path] if name in labelled and uses[name] == 1),
            source.name if shared[source.name] == 1 else source.path,
        )
        for source in recordings
    }


def ambiguity_message(name: str, fits: Sequence[str]) -> str:
    return _("%(name)s could be any of: %(clips)s.") % {"name": name, "clips": ", ".join(fits[:6])}


def length_warning(name: str, part: Part, seconds: float) -> str:
    return _(
        "%(name)s lasts %(seconds).1f s, but its captions are for %(start)g to %(end)g s. It was "
        "taken to be that part already."
    ) % {"name": name, "seconds": seconds, "start": part.start, "end": part.end}


class Matcher:
    def __init__(self, catalogue: Catalogue, scene: str, report: ImportReport) -> None:
        self.catalogue, self.scene, self.report = catalogue, scene, report
        self.index = NameIndex(catalogue.hashes, catalogue.starts)
        self.changes: dict[str, Change] = {}
        self._position = 0  # Of the clip that is being matched.

    def match(self, tables: Mapping[int, LabelTable], clips: Sequence[NamedClip]) -> list[Change]:
        """One change for each clip that the tables name."""
        for number, own in groupby(clips, attrgetter("file")):
            self._add(tables[number], list(own))
        return list(self.changes.values())

    def _add(self, table: LabelTable, clips: Sequence[NamedClip]) -> None:
        file, folder = table.file, posixpath.dirname(table.file.name)
        asked = {clip.name: self._lookup_name(folder, clip.name) for clip in clips}
        starts = {asked[clip.name]: clip.facts.part.start for clip in clips if clip.facts.part}
        found = self.index.match(asked.values(), starts)
        for position, _file, name, given, labels in clips:
            place, part, self._position = Place(file.name, given.row), given.part, position
            fits = [fit for fit in found[asked[name]] if self._may_be(name, fit)]
            if part and (same := self._find_part(part)):
                fits = [same]
            if len(fits) > 1:
                self.report.add(Outcome.AMBIGUOUS, place, name, ambiguity_message(name, fits))
                self._report_left_out(place, name, labels)
                continue
            clip, facts = fits[0] if fits else name, _facts(given)
            if part:
                clip, facts = self._place_part(name, part, fits, facts)
            elif self._copy_facts_to_pieces(name, place, facts, table) and not fits:
                if not labels:
                    continue
                detail = _("%(name)s was cut, so its captions stay on a clip without sound.")
                self.report.add(Outcome.WARNING, place, name, detail % {"name": name})
            is_part = clip in self.catalogue.parts.by_clip
            if warning := is_part and self._time_warning(clip, given, has_captions=bool(labels)):
                self.report.add(Outcome.WARNING, place, clip, warning)
            if clip != asked[name]:
                self.report.add(Outcome.MATCHED, place, clip, f"{name} → {clip}")
            self._change(clip, place, facts, table).captions.append(
                FileLabels(file.name, table.language, labels)
            )
            if clip not in self.catalogue.hashes:
                self.catalogue.add(clip)
                self.index.add(clip, self.catalogue.starts.get(clip))

    def _report_left_out(self, first: Place, name: str, labels: Sequence[Label]) -> None:
        """Counts each caption of a name that fits several clips, or its row if it has none."""
        detail = _("%(file)s, row %(row)s was left out, because %(name)s fits several clips.")
        rows: list[int | None] = [label.row for label in labels]
        for row in rows or [first.row]:
            details = {"file": first.file, "row": row, "name": name}
            self.report.add(Outcome.SKIPPED, Place(first.file, row), name, detail % details)

    def _time_warning(self, clip: str, facts: ClipFacts, *, has_captions: bool) -> str:
        """A warning where a row's times and its clip's do not go together."""
        part, has_times = facts.part, facts.offset is not None
        own, seconds = self.catalogue.parts.by_clip.get(clip), self.catalogue.seconds.get(clip)
        if part and seconds and part.differs_from(seconds) and own and own.recording == clip:
            return length_warning(clip, part, seconds)
        is_waiting_part = own and own.end and own.recording == clip and not (seconds or own.link)
        if own and is_waiting_part and has_captions and not has_times:
            return _(
                "Captions without times join those for %(start)g to %(end)g s of %(name)s. If they "
                "are about all of it, undo this and add the recording first."
            ) % {"name": clip, "start": own.start, "end": own.end}
        return ""

    def _find_part(self, part: Part) -> str | None:
        """The clip that is this part, also if it was cut short at its recording's end."""
        if clip := self.catalogue.parts.find(part):
            return clip
        lengths = [self.catalogue.seconds.get(name) for name in self.index.find(part.recording)]
        if len(lengths) == 1 and lengths[0] and part.start < lengths[0] < (part.end or 0):
            return self.catalogue.parts.find(part._replace(end=lengths[0]))
        return None

    def _place_part(
        self, name: str, part: Part, fits: Sequence[str], facts: dict[str, Any]
    ) -> tuple[str, dict[str, Any]]:
        """The clip that is this part, which may be a new piece, and the facts that it gets."""
        is_only_part = name == part.recording
        if fits and self._is_part(fits[0], part, is_only_part):
            clip = fits[0]
        elif is_only_part and not fits and not self.catalogue.parts.of(name):
            clip = name
        else:
            clip, facts = self.catalogue.free_name(part), {"source": part.recording} | facts
        if clip in self.catalogue.parts.by_clip:  # Its source and offset are set already.
            return clip, {key: v for key, v in facts.items() if key not in ("source", "offset")}
        self.catalogue.add_part(clip, part)
        return clip, facts

    def _is_part(self, clip: str, part: Part, is_only_part: bool) -> bool:
        seconds = self.catalogue.seconds.get(clip)
        if own := self.catalogue.parts.by_clip.get(clip):
            is_all = seconds and part.end and not part.start and part.is_all_of(seconds)
            is_same = own.has_times_of(part) and not folders_differ(own.recording, part.recording)
            is_same = is_same or self._find_part(part) == clip
            return is_same or bool(is_only_part and is_all)
        if not is_only_part:
            return True
        if seconds:
            return part.is_all_of(seconds)
        # Captions that it has already are about the whole recording.
        has_new_captions = clip in self.changes and self.changes[clip].labels
        return bool(part.link) or not (has_new_captions or self.catalogue.is_captioned(clip))

    def _lookup_name(self, folder: str, name: str) -> str:
        """The name to look up: an export's alias, or a recording beside the file, comes first."""
        by_path = self.catalogue.clip_by_path
        beside = by_path.get(posixpath.join(folder, name)) if by_path else None
        return self.catalogue.aliases.get(name) or beside or name

    def _may_be(self, name: str, clip: str) -> bool:
        """False if the clip has no audio and is in another folder: `dev/1.wav`, `train/1.wav`."""
        return (
            name == clip or self.catalogue.hashes.get(clip) != "" or not folders_differ(name, clip)
        )

    def _copy_facts_to_pieces(
        self, name: str, place: Place, facts: Mapping[str, Any], table: LabelTable
    ) -> bool:
        if not self.catalogue.parts.by_clip:
            return False
        pieces = self.catalogue.parts.of(name).keys() - {name}
        shared = {key: value for key, value in facts.items() if key in _SHARED_WITH_PIECES}
        for piece in sorted(pieces):
            self._change(piece, place, shared, table)
        return bool(pieces)

    def _change(
        self, clip: str, place: Place, facts: Mapping[str, Any], table: LabelTable
    ) -> Change:
        change = self.changes.setdefault(clip, Change(clip, place, position=self._position))
        for key, value in facts.items():
            kept = change.facts.setdefault(key, value)
            if key in ("split", "scene") and kept.casefold() != value.casefold():
                self._conflict(place, clip, kept, value)
        if table.split and change.defaults.setdefault("split", table.split) != table.split:
            self._conflict(place, clip, change.defaults["split"], table.split)
        if self.scene:
            change.defaults["scene"] = self.scene
        return change

    def _conflict(self, place: Place, clip: str, kept: str, other: str) -> None:
        detail = _("Two files put %(clip)s in %(kept)s and in %(other)s. It goes in %(kept)s.")
        self.report.add(
            Outcome.WARNING, place, clip, detail % {"clip": clip, "kept": kept, "other": other}
        )


def _facts(clip: ClipFacts) -> dict[str, Any]:
    if (values := _roles(clip)) == _NO_FACTS:
        return {}
    return {key: v for key, v in zip(CLIP_ROLES, values, strict=True) if v not in ("", None)}
