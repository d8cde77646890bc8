"""Works out which clip each name in the label files means, and what that clip is to get."""

import posixpath
from collections.abc import Mapping, Sequence
from typing import Any

from django.utils.translation import gettext as _

from annotation.formats import ClipFacts, LabelFile, NameIndex
from annotation.formats.columns import CLIP_ROLES
from annotation.formats.names import folders_differ
from annotation.importing.catalogue import Catalogue, could_be
from annotation.importing.changes import Captions, Change
from annotation.importing.label_files import Table
from annotation.importing.report import Outcome, Place, Report

_TRUE_OF_PIECES = ("split", "scene", "licence", "author")


class Matcher:
    def __init__(self, catalogue: Catalogue, scene: str, report: Report) -> None:
        self.catalogue, self.scene, self.report = catalogue, scene, report
        self.index = NameIndex(catalogue.hashes)
        self.cut = NameIndex(catalogue.pieces)
        self.changes: dict[str, Change] = {}

    def add(self, table: Table) -> None:
        file = table.file
        asked = {name: self._spelling(file, name) for name in file.clips}
        found = self.index.match(asked.values())
        for name, labels in file.by_clip().items():
            place = Place(file.name, file.clips[name].row)
            fits = [fit for fit in found[asked[name]] if self._may_be(name, fit)]
            if len(fits) > 1:
                self.report.add(Outcome.AMBIGUOUS, place, name, could_be(name, fits))
                continue
            facts = _facts(file.clips[name])
            if not fits and self._describe_pieces(name, place, facts, table):
                if not labels:
                    continue
                detail = _("%(name)s was cut, so its captions stay on a clip without sound.")
                self.report.add(Outcome.WARNING, place, name, detail % {"name": name})
            clip = fits[0] if fits else name
            if clip != asked[name]:
                self.report.add(Outcome.MATCHED, place, clip, f"{name} → {clip}")
            self._change(clip, place, facts, table).captions.append(
                Captions(file.name, table.language, labels)
            )
            if not fits:
                self.catalogue.add(clip, self.catalogue.hashes.get(clip, ""))
                self.index.add(clip)

    def _spelling(self, file: LabelFile, name: str) -> str:
        """A recording beside the label file comes first, as in a Hugging Face AudioFolder."""
        return self.catalogue.arrivals.get(posixpath.join(posixpath.dirname(file.name), name), name)

    def _may_be(self, name: str, clip: str) -> bool:
        """Labels for `dev/1.wav` find the recording `audio/1.wav`, not labels for `train/1.wav`."""
        return (
            name == clip or self.catalogue.hashes.get(clip) != "" or not folders_differ(name, clip)
        )

    def _describe_pieces(
        self, name: str, place: Place, facts: Mapping[str, Any], table: Table
    ) -> bool:
        recordings = self.cut.find(name)
        if len(recordings) != 1:
            return False
        shared = {key: value for key, value in facts.items() if key in _TRUE_OF_PIECES}
        for piece in self.catalogue.pieces[recordings[0]]:
            self._change(piece, place, shared, table)
        return True

    def _change(self, clip: str, place: Place, facts: Mapping[str, Any], table: Table) -> Change:
        change = self.changes.setdefault(clip, Change(clip, place))
        for key, value in facts.items():
            if change.facts.setdefault(key, value) != value and key in ("split", "scene"):
                self._conflict(place, clip, change.facts[key], value)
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


def changes_from(
    tables: Sequence[Table], catalogue: Catalogue, scene: str, report: Report
) -> list[Change]:
    matcher = Matcher(catalogue, scene, report)
    for table in tables:
        matcher.add(table)
    return list(matcher.changes.values())


def _facts(clip: ClipFacts) -> dict[str, Any]:
    return {key: value for key in CLIP_ROLES if (value := getattr(clip, key)) not in ("", None)}
