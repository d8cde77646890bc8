"""Makes clips private, and public again, and says what may leave the site.

Players, studies and exports check only whether a clip's state is `PRIVATE`. This module gives that
state to every clip that shares audio with a private one.

No file that is made for others holds a private clip's audio, or any text about it: captions by
people or systems, translations, answers, drafts and comments may all quote what was said. Its name
and its numbers, such as ratings and scores, stay. The file says how many clips that concerns.
A file that was made earlier is withdrawn while one of its clips is private, and removed when one is
deleted.
"""

from collections.abc import Iterable, Iterator
from dataclasses import replace
from functools import partial
from typing import Any

from django.db import transaction
from django.db.models import F, QuerySet

from annotation.corpus import ClipRecord
from annotation.models.assignments import recount_slots
from annotation.models.exports import SharedFile
from earmark.errors import InputError
from projects.files import remove_folder
from projects.models import Clip, Project
from projects.sqlite import request_compaction

PRIVATE = Clip.State.PRIVATE


def make_private(clip: Clip) -> None:
    """Makes the clip and all that share its audio private."""
    project = clip.project
    project.lock()
    _set_private(project, project.clips.filter(pk=clip.pk), through=None)
    project.clips.filter(pk=clip.pk).update(private_through=None)
    spread_privacy(project, [clip])


def make_public(clip: Clip) -> None:
    """Undoes `make_private`. Each clip gets back its state, so a practice clip stays one."""
    project = clip.project
    project.lock()
    if clip.private_through:
        raise InputError(
            "This clip is private because it has the sound of %(name)s. Decide on that one.",
            name=clip.private_through,
        )
    ids = [clip.pk, *project.clips.filter(private_through=clip).values_list("pk", flat=True)]
    released = project.clips.filter(pk__in=ids)
    released.update(state=F("state_before_private"), private_through=None)
    recount_slots(project, released)
    for file in _shared_files(project):
        file.withdrawn_for = sorted(set(file.withdrawn_for) - set(ids))
        file.save(update_fields=["withdrawn_for"])
    spread_privacy(project)


def spread_privacy(project: Project, marked: Iterable[Clip] | None = None) -> None:
    """Makes private what shares audio with `marked`, by default with any private clip.

    Call it in the transaction that gives clips their audio.
    """
    if marked is None:
        marked = project.clips.filter(state=PRIVATE, private_through=None)
    for clip in marked:
        if clip.content_hash:
            _set_private(project, _sharing_audio_with(clip), through=clip)


def private_names(project: Project) -> set[str]:
    """The names of the clips whose text has to be withheld from a file that is made now."""
    return set(project.clips.filter(state=PRIVATE).values_list("name", flat=True))


def without_private_text(clips: Iterable[ClipRecord]) -> Iterator[ClipRecord]:
    """The clips, of which the private ones have no captions."""
    return (replace(clip, captions=()) if clip.is_private else clip for clip in clips)


def check_not_withdrawn(file: SharedFile) -> None:
    if file.withdrawn_for:
        raise InputError(
            "This holds a clip that has since been flagged as private, or deleted. Make a new one."
        )


def erase_copies(project: Project, clip_ids: set[int]) -> None:
    """Removes the files that hold these clips. Call it in the transaction that deletes them."""
    transaction.on_commit(request_compaction)
    for file in _withdraw(project, clip_ids):
        transaction.on_commit(partial(remove_folder, file.folder))


def _withdraw(project: Project, clip_ids: set[int]) -> list[Any]:
    """Withdraws the files that hold any of the clips, and returns them."""
    withdrawn = []
    for file in _shared_files(project) if clip_ids else ():
        if held := clip_ids if file.clip_ids is None else clip_ids.intersection(file.clip_ids):
            file.withdrawn_for = sorted(held.union(file.withdrawn_for))
            file.save(update_fields=["withdrawn_for"])
            withdrawn.append(file)
    return withdrawn


def _shared_files(project: Project) -> Iterator[Any]:
    """The project's exports and reports."""
    for model in SharedFile.__subclasses__():
        yield from model._default_manager.filter(project=project)  # type: ignore[misc]


def _set_private(project: Project, clips: QuerySet[Clip], through: Clip | None) -> None:
    changed = clips.exclude(state=PRIVATE)
    _withdraw(project, set(changed.values_list("pk", flat=True)))
    if changed.update(state_before_private=F("state"), state=PRIVATE, private_through=through):
        recount_slots(project, clips)


def _sharing_audio_with(clip: Clip) -> QuerySet[Clip]:
    """Its duplicates and pieces, the parts that overlap it, and the recordings that hold it."""
    clips = Clip.objects.filter(project=clip.project_id).exclude(content_hash="")
    hashes = {clip.content_hash}
    for copy in clips.filter(content_hash=clip.content_hash).exclude(cut_from=""):
        start, end = copy.offset or 0, (copy.offset or 0) + (copy.duration or 0)
        siblings = clips.filter(cut_from=copy.cut_from).alias(end=F("offset") + F("duration"))
        overlapping = siblings.filter(offset__lt=end - 0.01, end__gt=start + 0.01)
        hashes.update(overlapping.values_list("content_hash", flat=True))
    pieces = _linked(clips, hashes, "cut_from", "content_hash")
    wholes = _linked(clips, {clip.content_hash}, "content_hash", "cut_from")
    return clips.filter(content_hash__in=pieces | wholes)


def _linked(clips: QuerySet[Clip], hashes: set[str], known: str, linked: str) -> set[str]:
    """`hashes`, and all that are reached from them by going from one field to the other."""
    found, new = set(hashes), hashes
    while new:
        reached = clips.filter(**{f"{known}__in": new}).values_list(linked, flat=True)
        new = set(reached) - found - {""}
        found |= new
    return found
