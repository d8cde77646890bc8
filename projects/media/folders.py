"""The storage folder of a recording. Duplicates share one, which is removed with the last."""

from collections.abc import Iterable

from projects.files import remove_folder
from projects.models import Project


def media_folder(project: Project, content_hash: str) -> str:
    return f"{project.folder}/media/{content_hash[:2]}/{content_hash}"


def remove_unused_media(project: Project, hashes: Iterable[str]) -> None:
    """Removes the files of those `hashes` that no clip has. Call after deleting clips."""
    for content_hash in set(hashes) - {""}:
        if not project.clips.filter(content_hash=content_hash).exists():
            remove_folder(media_folder(project, content_hash))
