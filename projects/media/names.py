"""Where a recording is stored. Duplicates share a folder, which is removed with the last."""

import re
from collections.abc import Iterable
from pathlib import Path, PurePosixPath

from earmark.progress import batched
from earmark.runtime.folders import remove_cached_features
from projects.files import remove_folder
from projects.models import Clip, Project

# What libsndfile reads, and so every audio tool. Exports copy such originals as they are.
PLAIN_AUDIO = frozenset([".wav", ".flac", ".ogg", ".opus", ".mp3", ".aif", ".aiff"])
# The timeline's files, which lie beside a clip's audio.
ANALYSIS, SPECTROGRAM = "analysis.json", "spectrogram.bin"


def media_folder(project: Project, content_hash: str) -> str:
    return f"{project.folder}/media/{content_hash[:2]}/{content_hash}"


def beside(stored_name: str, file_name: str) -> str:
    return str(PurePosixPath(stored_name).with_name(file_name))


def remove_unused_media(project: Project, hashes: Iterable[str]) -> None:
    """Removes the files of those `hashes` that no clip has. Call after deleting clips."""
    unused = _unused(hashes, [project])
    for content_hash in unused:
        remove_folder(media_folder(project, content_hash))
    remove_unused_features(unused)


def remove_unused_features(hashes: Iterable[str]) -> None:
    """Removes the cached features of those `hashes` that no clip of any project has."""
    remove_cached_features(_unused(hashes, list(Project.objects.all())))


def _unused(hashes: Iterable[str], projects: list[Project]) -> set[str]:
    unused = set(hashes) - {""}
    for batch in batched(list(unused), 500):
        clips = Clip.objects.filter(project__in=projects, content_hash__in=batch)
        unused.difference_update(clips.values_list("content_hash", flat=True))
    return unused


def stored_suffix(name: str, *, is_film: bool) -> str:
    """The file's own suffix, or `.video` if a video (an .ogg, say) would pass for audio."""
    suffix = re.sub(r"[^.a-z0-9]", "", Path(name).suffix.lower())[:8].rstrip(".")
    return ".video" if is_film and suffix in PLAIN_AUDIO else suffix
