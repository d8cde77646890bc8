"""Takes an import back, for as long as nothing has been built on it."""

from collections.abc import Iterator
from typing import Any

from django.db import transaction
from django.db.models import Exists, ForeignObjectRel, Model, OuterRef, Q, QuerySet

from annotation.importing.bulk import let_others_write
from annotation.models import Assignment, Caption, Revision
from annotation.models.imports import Import, ImportedClip
from annotation.slots import recount_slots
from annotation.supervision.assessing import assess_clips
from ml.errors import InputError
from ml.progress import Progress
from projects.media.folders import remove_unused_media
from projects.models import Clip

AT_ONCE = 500
_UNFILLED: dict[str, Any] = {"given_tokens": None, "answers": {}}


def check_undoable(batch: Import) -> None:
    _check(batch, batch.captions.all(), batch.changes.all())


def take_back(batch: Import, progress: Progress) -> None:
    """In short transactions, each of which checks again: people may be working meanwhile."""
    check_undoable(batch)
    Import.objects.filter(pk=batch.pk).update(state=Import.State.UNDOING)
    for ids in _in_parts(batch.captions.all(), progress):
        with transaction.atomic():
            captions = Caption.objects.filter(pk__in=ids)
            _check(batch, captions, batch.changes.none())
            clips = list(captions.values_list("clip", flat=True))
            captions.delete()
            recount_slots(batch.project, Clip.objects.filter(pk__in=clips))
    for ids in _in_parts(batch.changes.all(), progress):
        with transaction.atomic():
            changes = ImportedClip.objects.filter(pk__in=ids)
            _check(batch, batch.captions.none(), changes)
            hashes = set(changes.values_list("clip__content_hash", flat=True))
            _restore(batch, changes)
        remove_unused_media(batch.project, hashes)
    assess_clips(batch.project.clips.all())
    batch.new_scenes.filter(clips=None).delete()
    Import.objects.filter(pk=batch.pk).update(state=Import.State.UNDONE)


def _in_parts(rows: QuerySet[Any], progress: Progress) -> Iterator[list[int]]:
    ids = list(rows.order_by("-pk").values_list("pk", flat=True))
    for done in range(0, len(ids), AT_ONCE):
        yield ids[done : done + AT_ONCE]
        let_others_write()
        progress("Undoing", min(done + AT_ONCE, len(ids)), len(ids))


def _restore(batch: Import, changes: QuerySet[ImportedClip]) -> None:
    scenes = set(batch.project.scenes.values_list("pk", flat=True))
    kept = list(changes.filter(is_new=False))
    # First, since one of them may have a name that another clip gets back.
    Clip.objects.filter(pk__in=changes.filter(is_new=True).values("clip")).delete()
    for change in kept:
        fields = dict(change.before)
        if "content_hash" in fields:
            fields["peaks"] = b""
        if "scene_id" in fields and fields["scene_id"] not in scenes:
            fields["scene_id"] = None
        Clip.objects.filter(pk=change.clip_id).update(**fields)
        for field, ids in change.filled_captions.items():
            for caption in Caption.objects.filter(pk__in=ids):
                setattr(caption, field, _UNFILLED[field])
                caption.save(update_fields=[field, "searchable"])
    recount_slots(batch.project, Clip.objects.filter(pk__in=[change.clip_id for change in kept]))
    changes.delete()


def _check(batch: Import, captions: QuerySet[Caption], changes: QuerySet[ImportedClip]) -> None:
    new = changes.filter(is_new=True).values("clip")
    # By the order of the changes, since a draft may be started after newer imports.
    own_earlier = changes.filter(clip=OuterRef("clip"), pk__lt=OuterRef("pk"))
    later = (
        Import.objects.exclude(pk=batch.pk)
        .filter(
            Q(pk__in=ImportedClip.objects.filter(Exists(own_earlier)).values("batch"))
            | Q(pk__in=Caption.objects.filter(clip__in=new).values("imported_by"))
        )
        .first()
    )
    if later:
        raise InputError(
            "A later import, %(name)s, added to these clips. Undo that one first.", name=later
        )
    losing_sound = changes.filter(Q(is_new=True) | Q(before__has_key="content_hash")).values("clip")
    rated = [Assignment.State.OPEN, Assignment.State.SUBMITTED]
    if Assignment.objects.filter(clip__in=losing_sound, state__in=rated).exists():
        raise InputError("This import cannot be undone: raters have begun on its clips.")
    filled = changes.exclude(filled_captions={}).values("clip")
    dependents = [
        Revision.objects.filter(caption__clip__in=filled, replaced_at__gt=batch.created_at),
        Caption.objects.filter(clip__in=new).exclude(imported_by=batch),
        *_referring_to(Caption, captions),
        *_referring_to(Clip, losing_sound, but=(Assignment, Caption, Revision, ImportedClip)),
    ]
    if kinds := {str(rows.model._meta.verbose_name_plural) for rows in dependents if rows.exists()}:
        raise InputError(
            "This import cannot be undone while these depend on it: %(kinds)s.",
            kinds=", ".join(sorted(kinds)),
        )


def _referring_to(
    model: type[Model], rows: QuerySet[Any, Any], but: tuple[type[Model], ...] = ()
) -> Iterator[QuerySet[Any]]:
    """Asks the schema, since most of what can depend on a clip lives in the packages above."""
    for relation in model._meta.get_fields(include_hidden=True):
        if isinstance(relation, ForeignObjectRel) and relation.related_model not in but:
            yield relation.field.model._default_manager.filter(
                **{f"{relation.field.name}__in": rows}
            )
