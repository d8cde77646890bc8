"""Makes a comparison of one file an audit: its sample is drawn before any audio is opened."""

import os
from collections.abc import Iterator, Sequence
from pathlib import Path

from annotation.importing.given_files import Source, file_in_folder, recording_names
from annotation.models import Caption, Import
from earmark.audio.sounds import content_hash
from earmark.errors import InputError
from earmark.files.candidates import SeveralSystemsError
from earmark.files.sampling import Reading, draw_sample
from earmark.progress import Progress
from earmark.statistics.significance import MAX_CLIPS
from evaluation.comparing.files import SYSTEM, CaptionFile, read_file
from projects.models import Project

USUAL_CLIPS = 300
LARGEST_GUESSED = 4 * 1024**2  # Bytes. A larger file that comes alone is taken for a system's.


class Recordings:
    """The audio that a sample may use. Folders are only listed, as they may hold millions."""

    def __init__(
        self, sources: Sequence[Source], project: Project | None, folders: Sequence[Path] = ()
    ) -> None:
        self.sources, self.project = sources, project
        whole = [folder.resolve() for folder in folders]
        top = Path(os.path.commonpath(whole)).parent if whole else Path()
        self.folders = {f"{folder.relative_to(top).as_posix()}/": folder for folder in whole}

    def names(self) -> Iterator[str]:
        """Those of the given recordings or, if none is given, of the project's."""
        yield from (source.path for source in self.sources)
        for prefix, folder in self.folders.items():
            yield from (prefix + name for name in recording_names(folder))
        if self.project and not (self.sources or self.folders):
            yield from self.project.clips.offerable().values_list("name", flat=True).iterator()

    def named(self, names: set[str]) -> list[Source]:
        return [source for source in self.sources if source.path in names] + [
            file_in_folder(folder, name.removeprefix(prefix))
            for prefix, folder in self.folders.items()
            for name in sorted(names)
            if name.startswith(prefix) and (folder / name.removeprefix(prefix)).is_file()
        ]


def read_sample(
    source: Source,
    role: str,
    options: Import,
    recordings: Recordings,
    clips: int | None,
    progress: Progress,
) -> tuple[CaptionFile, list[Source]] | None:
    """The drawn rows of a comparison's only file, and their recordings. None if it is no audit.

    The seed comes from the file's content, so a preview, its action and a second run draw alike.
    """
    project = recordings.project
    if project and (project.is_timed or _has_references(project)):
        return None
    if source.size <= LARGEST_GUESSED:
        if (whole := read_file(source, role, options)).marks_spans:
            return None
        role = whole.role
    if role not in ("", SYSTEM) or next(recordings.names(), None) is None:
        return None
    file = CaptionFile(source, SYSTEM)
    is_own = source.path in options.columns | options.where
    reading = Reading(source.path, options.encoding, *options.answers_for(source.path), is_own)
    try:
        with source.open() as path:
            file.sample = draw_sample(
                path,
                reading,
                size=min(clips or USUAL_CLIPS, MAX_CLIPS),
                seed=int(content_hash(path)[:7], 16),
                audio=recordings.names(),
                progress=progress,
            )
    except SeveralSystemsError:
        return None
    except InputError as error:
        file.error = error
        return file, list(recordings.sources)
    file.labels = file.sample.file
    return file, recordings.named(file.sample.audio)


def _has_references(project: Project) -> bool:
    """Then its one system is compared with those."""
    generated = [] if project.is_generated else [Caption.Origin.GENERATED]
    return project.captions.exclude(origin__in=generated).exists()
