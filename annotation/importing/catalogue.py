"""An in-memory index of the project's clips, which an import or a preview updates as it goes."""

from collections import Counter, defaultdict
from collections.abc import Collection, Mapping, Sequence
from itertools import chain, count
from typing import NamedTuple

from django.utils.translation import gettext as _

from annotation.importing.sources import Source
from annotation.models import ImportedClip
from earmark.files import NameIndex
from earmark.files.names import folders_differ, stem_of
from earmark.files.parts import Part, PartIndex
from projects.models import Project


class Cut(NamedTuple):
    recording: str
    seconds: float
    pieces: dict[float, str]  # Those that the project still has, by offset.


class Catalogue:
    def __init__(self, project: Project) -> None:
        self._project = project
        self.hashes: dict[str, str] = {}  # Empty for a clip without media.
        self.seconds: dict[str, float] = {}  # Of the clips with media.
        self.parts = PartIndex({})
        self.starts: dict[str, float] = {}
        columns = ("name", "content_hash", "source", "offset", "duration")
        for name, digest, *place in project.clips.order_by("pk").values_list(*columns).iterator():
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
        self.clip_by_path: dict[
            str, str
        ] = {}  # The path of each file of this import, and its clip.

        self.aliases: dict[str, str] = {}  # Names that an export of this project gave its clips.

        self.cuts: dict[str, list[Cut]] = defaultdict(list)  # By the whole recording's content.
        self.cut_names: set[str] = set()
        pieces = ImportedClip.objects.filter(batch__project=project).exclude(cut_from="")
        for row in pieces.order_by("pk").values_list(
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


def path_tails(path: str) -> list[str]:
    """For `a/b.wav`, that and `b.wav`."""
    parts = path.split("/")
    return ["/".join(parts[start:]) for start in range(len(parts))]
