"""Cuts the parts that timed captions describe out of their recordings, whichever came first."""

from collections import defaultdict
from collections.abc import Iterator, Mapping
from dataclasses import asdict
from typing import Any

from django.utils.translation import gettext as _

from annotation.importing.catalogue import Catalogue
from annotation.importing.changes import Change
from annotation.importing.report import Outcome, Place, Report
from earmark.files import NameIndex
from earmark.files.names import Excerpt, without_suffix
from earmark.files.parts import SAME_LENGTH, Part
from earmark.progress import Progress
from projects.files import local_copy
from projects.media.recordings import store_parts
from projects.models import Clip, Project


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
        self, project: Project, catalogue: Catalogue, report: Report, dry_run: bool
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


def length_warning(name: str, part: Part, seconds: float) -> str:
    return _(
        "%(name)s lasts %(seconds).1f s, but its captions are for %(start)g to %(end)g s. It was "
        "taken to be that part already."
    ) % {"name": name, "seconds": seconds, "start": part.start, "end": part.end}


def state_of_whole(whole: Clip | None) -> dict[str, Any]:
    """The new state of a recording that was cut: `CUT`, unless people have worked on it."""
    if whole and (
        whole.state != Clip.State.ACTIVE or whole.captions.exists() or whole.assignments.exists()
    ):
        return {}
    return {"state": Clip.State.CUT}


def state_of_piece(whole: Clip | None) -> dict[str, Any]:
    return {"state": whole.state} if whole and whole.state == Clip.State.EXCLUDED else {}
