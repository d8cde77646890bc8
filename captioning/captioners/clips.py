"""Runs a captioner over a project's clips."""

import functools
from collections.abc import Iterator
from contextlib import closing

from django.db.models import QuerySet

from annotation.models import Draft
from captioning.captioners.choices import Choice
from captioning.models import StoredAnswer, SystemCaption
from earmark.audio.sounds import Sound
from earmark.errors import InputError
from earmark.events import events_from_json, joined_caption
from earmark.progress import Progress, no_progress
from earmark.services.captioners.answers import Answer, AnswerCache
from earmark.services.captioners.base import CHECKED_CLIPS, BaseCaptioner
from projects.files import local_copy
from projects.models import Clip, Project


class ProjectCache(AnswerCache):
    """Also keeps answers in the database, where other workers and backups find them."""

    def __init__(self, project: Project) -> None:
        super().__init__()
        self.project = project

    def get(self, key: str) -> Answer | None:
        if row := self.project.stored_answers.filter(key=key).first():
            return Answer.from_json(row.answer)
        if answer := super().get(key):
            self._store(key, answer)
        return answer

    def put(self, key: str, answer: Answer) -> None:
        super().put(key, answer)
        self._store(key, answer)

    def has_any(self, prefix: str) -> bool:
        return self.project.stored_answers.filter(key__startswith=prefix).exists()

    def delete_all(self, prefix: str) -> None:
        super().delete_all(prefix)
        self.project.stored_answers.filter(key__startswith=prefix).delete()

    def _store(self, key: str, answer: Answer) -> None:
        StoredAnswer.objects.bulk_create(
            [StoredAnswer(project=self.project, key=key, answer=answer.as_json())],
            update_conflicts=True,
            unique_fields=["project", "key"],
            update_fields=["answer"],
        )


def delete_cached_answers(project: Project) -> None:
    """Deletes the files of the answers that no other project has. Call it while its rows exist."""
    others = Project.objects.exclude(pk=project.pk)
    shared = StoredAnswer.objects.filter(project__in=others).values("key")
    cache = AnswerCache()
    for key in project.stored_answers.exclude(key__in=shared).values_list("key", flat=True):
        cache.delete(key)


def caption_clips(
    project: Project,
    choice: Choice,
    clips: QuerySet[Clip],
    progress: Progress = no_progress,
    retry_failed: bool = False,
) -> Iterator[tuple[Clip, Answer]]:
    """Each clip with its answer, as they arrive. A private clip gets an error, and is not sent."""
    captioner = choice.open(project)
    ids = list((clips if clips.ordered else clips.order_by("pk")).values_list("pk", flat=True))
    lengths = clips.exclude(state=Clip.State.PRIVATE).values_list("name", "duration")
    captioner.check_lengths((name, seconds or 0) for name, seconds in lengths)
    waiting: dict[int, Clip] = {}  # By the identity of its sound.
    withheld: list[tuple[Clip, Answer]] = []
    done = 0

    def sounds() -> Iterator[Sound]:
        for pk in ids:
            progress("Captioning", done, len(ids))
            # Read at the last moment, since a rater may flag a clip while the run goes on.
            clip = project.clips.defer("peaks").filter(pk=pk).first()
            if clip and (error := _why_withheld(clip)):
                withheld.append((clip, Answer(error=error)))
            elif clip:
                sound = _sound_of(clip)
                waiting[id(sound)] = clip
                yield sound

    answers = captioner.caption(sounds(), [project.pk, ids], ProjectCache(project), retry_failed)
    with closing(answers):
        for done, (sound, answer) in enumerate(answers, 1):
            yield waiting.pop(id(sound)), answer
            progress("Captioning", done, len(ids))
    yield from withheld
    progress("Captioning", len(ids), len(ids))


def require_same_model(
    captioner: BaseCaptioner, captions: QuerySet[SystemCaption] | QuerySet[Draft]
) -> None:
    """Raises if a command or one's own server no longer gives these captions of its own."""
    if captioner.keeps_answers:
        return
    sendable = captions.exclude(clip__state=Clip.State.PRIVATE).select_related("clip")
    texts = {
        _sound_of(each.clip): each.text or joined_caption(events_from_json(each.events))
        for each in sendable.order_by("clip")[:CHECKED_CLIPS]
    }
    if texts and not captioner.still_gives(texts):
        raise InputError(
            "%(name)s now gives other captions for the same clips, so its model may have changed. "
            "Start anew for all clips.",
            name=captioner.name,
        )


def judge_settings(project: Project) -> dict[str, object]:
    """Gives the judge the project's cache and audio, and tells it which clips are private."""

    @functools.cache
    def sound_of(name: str) -> Sound | None:
        clip = project.clips.defer("peaks").exclude(original="").filter(name=name).first()
        return _sound_of(clip) if clip else None

    def is_private(name: str) -> bool:
        return project.clips.filter(name=name, state=Clip.State.PRIVATE).exists()

    return {"judge": {"audio": sound_of, "is_private": is_private, "cache": ProjectCache(project)}}


def _sound_of(clip: Clip) -> Sound:
    return Sound(clip.name, clip.content_hash, functools.partial(local_copy, clip.original))


def _why_withheld(clip: Clip) -> InputError | None:
    if clip.state == Clip.State.PRIVATE:
        return InputError("It is private, so no captioner is given it.")
    return None if clip.original else InputError("It has no recording.")
