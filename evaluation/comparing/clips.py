"""The clips that a project will have once a comparison's recordings and references are in it."""

from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass

from django.db.models import Exists, OuterRef

from annotation.importing.given_files import Source
from annotation.importing.matching import clip_names
from annotation.models import Caption
from earmark.audio.sounds import content_hash
from earmark.errors import InputError
from earmark.files.clip_names import NameIndex, Part, folders_differ
from earmark.files.label_rows import LabelFile
from projects.media.recordings import stated_duration
from projects.models import Clip, Project


@dataclass(slots=True)
class ExpectedClip:
    is_audible: bool = False  # Whether listeners can be given it.
    has_references: bool = False
    is_in_references: bool = False  # Whether a given file of references names it.
    source: str = ""
    part: Part | None = None
    duration: float | None = None
    content_hash: str = ""  # Of the recording that the project has already.
    recording: Source | None = None  # Its recording among the given files.

    def seconds(self) -> float:
        if self.duration is None and self.recording:
            with suppress(InputError), self.recording.open() as path:  # The import reports it.
                self.duration = stated_duration(path, self.recording.path)
        return self.duration or 0


def expected_clips(
    project: Project, recordings: Sequence[Source], references: Sequence[LabelFile], language: str
) -> dict[str, ExpectedClip]:
    """By name. It goes by names alone, so no recording is opened. The project may be unsaved."""
    clips = _stored(project, language) if project.pk else {}
    stored = NameIndex(clips)
    names = clip_names(recordings, {name for file in references for name in file.clips})
    for recording in recordings:
        name = names[recording.path]
        fits = [each for each in stored.find(name) if not folders_differ(name, each)]
        clip = clips.setdefault(fits[0] if len(fits) == 1 else name, ExpectedClip())
        clip.recording = recording
        clip.is_audible |= not clip.content_hash
    for file in references:
        _add_references(clips, file)
    return clips


def changed_recording(clips: dict[str, ExpectedClip]) -> Source | None:
    """A given recording whose name the project has for another sound."""
    for clip in clips.values():
        if clip.recording and clip.content_hash:
            with clip.recording.open() as path:
                if content_hash(path) != clip.content_hash:
                    return clip.recording
    return None


def _stored(project: Project, language: str) -> dict[str, ExpectedClip]:
    references = Caption.objects.filter(
        clip=OuterRef("pk"), language=language, state__in=Caption.COUNTED
    )
    if not project.is_generated:
        references = references.exclude(origin=Caption.Origin.GENERATED)
    columns = ("name", "state", "content_hash", "source", "offset", "duration", Exists(references))
    return {
        name: ExpectedClip(
            is_audible=bool(digest) and state == Clip.State.ACTIVE,
            has_references=has_references,
            source=source,
            part=Part.of_clip(name, source, offset, duration),
            duration=duration,
            content_hash=digest,
        )
        for name, state, digest, source, offset, duration, has_references in (
            project.clips.values_list(*columns).iterator()
        )
    }


def _add_references(clips: dict[str, ExpectedClip], file: LabelFile) -> None:
    """References may also name clips that have no recording, or parts of a longer one."""
    index = NameIndex(clips)
    starts = {name: x.part.start for name, x in file.clips.items() if x.part and x.part.link}
    matches = index.match(file.clips, starts)
    for name, labels in file.by_clip().items():
        facts, fits = file.clips[name], matches[name]
        clip = clips.setdefault(fits[0] if len(fits) == 1 else name, ExpectedClip())
        clip.is_in_references = True
        clip.has_references |= any(label.origin != "generated" for label in labels)
        clip.source, clip.part = clip.source or facts.source, clip.part or facts.part
        if not fits and facts.part and facts.part.end and index.find(facts.part.recording):
            clip.is_audible, clip.duration = True, facts.duration
