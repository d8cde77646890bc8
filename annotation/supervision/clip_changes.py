"""Changes or deletes clips, one or thousands at a time."""

from collections.abc import Callable

from django.db import models, transaction
from django.db.models import QuerySet
from django.utils.translation import gettext_lazy as _
from django.utils.translation import gettext_noop

from annotation.models import Caption, Example
from annotation.models.assignments import recount_slots
from annotation.privacy import erase_copies
from annotation.supervision.assessments import recount_vocabularies
from earmark.errors import InputError
from earmark.progress import batched
from earmark.text.user_input import known_spelling
from projects.deletion import delete_in_batches
from projects.models import Clip, Member, Project, Role, audit
from projects.transactions import short_transaction

BATCH = 2000
MAX_EXAMPLES = 20  # Raters are meant to listen to them all.
MAX_DELETED = 2000  # The request waits for them all.


class BulkChange(models.TextChoices):
    SCENE = "scene", _("Set the scene")
    SPLIT = "split", _("Set the split")
    FIRST = "first", _("Put first")
    NOT_FIRST = "not_first", _("No longer put first")
    EXCLUDE = "exclude", _("Exclude")
    USE = "use", _("Put in use")
    PRACTICE = "practice", _("Use for practice")
    EXAMPLE = "example", _("Show as examples")


_STATES = {
    BulkChange.EXCLUDE: (Clip.State.EXCLUDED, gettext_noop("Excluded clips")),
    BulkChange.USE: (Clip.State.ACTIVE, gettext_noop("Put clips in use")),
    BulkChange.PRACTICE: (Clip.State.PRACTICE, gettext_noop("Made practice clips")),
}


def change_clips(*, actor: Member, clips: QuerySet[Clip], change: str, value: str = "") -> int:
    """Returns how many clips were changed. `value` names the scene or split; empty clears it."""
    actor.require(Role.ADMIN)
    clips, value = clips.filter(project=actor.project), " ".join(value.split())
    if change == BulkChange.SCENE:
        count, action = _set_scene(actor.project, clips, value), gettext_noop("Set clips' scene")
    elif change == BulkChange.SPLIT:
        count, action = _set_split(actor.project, clips, value), gettext_noop("Set clips' split")
    elif change == BulkChange.FIRST:
        count, action = _set_first(actor.project, clips, True), gettext_noop("Put clips first")
    elif change == BulkChange.NOT_FIRST:
        count = _set_first(actor.project, clips, False)
        action = gettext_noop("Stopped putting clips first")
    elif change == BulkChange.EXAMPLE:
        count, action = _add_examples(actor.project, clips), gettext_noop("Added example clips")
    else:
        state, action = _STATES[BulkChange(change)]
        count = _set_state(actor.project, clips, state)
    audit(actor, action, f"{count} → {value}" if value else count)
    return count


def prepare_deletion(*, actor: Member, clips: QuerySet[Clip], name: str) -> Callable[[], None]:
    """Returns a function that deletes the clips. Refuses at once if there are too many."""
    actor.require(Role.ADMIN)
    if clips.count() > MAX_DELETED:
        raise InputError(
            "At most %(limit)s clips can be deleted at once. Narrow the search, or exclude them.",
            limit=MAX_DELETED,
        )

    def erase_files(batch: QuerySet[Clip]) -> None:
        erase_copies(actor.project, set(batch.values_list("pk", flat=True)))

    def delete_clips() -> None:
        authors = Caption.objects.filter(clip__in=clips).values("member_id")
        members = list(actor.project.members.filter(pk__in=authors))
        delete_in_batches(actor, clips, name, before_batch=erase_files)
        recount_vocabularies(members)

    return delete_clips


def _set_scene(project: Project, clips: QuerySet[Clip], name: str) -> int:
    _check_length(name, 200)
    scene = project.scene_named(name) if name else None
    return _change(clips, lambda batch: batch.update(scene=scene))


def _set_split(project: Project, clips: QuerySet[Clip], name: str) -> int:
    _check_length(name, 100)
    name = known_spelling(name, project.clips.values_list("split", flat=True).distinct())
    return _change(clips, lambda batch: batch.update(split=name, split_is_given=bool(name)))


def _set_first(project: Project, clips: QuerySet[Clip], is_first: bool) -> int:
    def put_first(batch: QuerySet[Clip]) -> int:
        project.lock()
        count = batch.update(is_first=is_first)
        if is_first:
            _note_first_clips(project, True)
        return count

    count = _change(clips, put_first)
    if not (is_first or project.clips.filter(is_first=True).exists()):
        _note_first_clips(project, False)
    return count


def _note_first_clips(project: Project, has_some: bool) -> None:
    project.rules.has_first_clips = has_some
    project.rules.save(update_fields=["has_first_clips"])


def _set_state(project: Project, clips: QuerySet[Clip], state: str) -> int:
    """Sets the state of all but private clips, which only a ruling on each can release."""
    if state == Clip.State.PRACTICE:
        clips = clips.exclude(audio="")

    def set_state(batch: QuerySet[Clip]) -> int:
        count = batch.exclude(state=Clip.State.PRIVATE).update(state=state)
        recount_slots(project, batch)
        return count

    return _change(clips, set_state)


@transaction.atomic
def _add_examples(project: Project, clips: QuerySet[Clip]) -> int:
    playable = clips.exclude(audio="").exclude(state=Clip.State.PRIVATE)
    ids = list(playable.values_list("id", flat=True)[: MAX_EXAMPLES + 1])
    Example.objects.bulk_create([Example(clip_id=pk) for pk in ids], ignore_conflicts=True)
    if Example.objects.filter(clip__project=project).count() > MAX_EXAMPLES:
        raise InputError("The guidelines can hold at most %(limit)s examples.", limit=MAX_EXAMPLES)
    return len(ids)


def _change(clips: QuerySet[Clip], change: Callable[[QuerySet[Clip]], int]) -> int:
    """Changes the clips in batches by id, since a change can remove them from their search."""
    count = 0
    for batch in batched(sorted(clips.order_by().values_list("id", flat=True)), BATCH):
        with short_transaction():
            count += change(Clip.objects.filter(pk__in=batch))
    return count


def _check_length(name: str, limit: int) -> None:
    if len(name) > limit:
        raise InputError("This name can have at most %(limit)s characters.", limit=limit)
