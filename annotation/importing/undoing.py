"""Undoes an import, as long as nothing depends on it.

Only its own changes are reverted. Data that a later import also had is transferred to that import,
and edits that people have made since are kept. The preview counts the plans that undoing applies.
"""

from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from typing import Any

from django.db.models import Exists, ForeignObjectRel, Model, OuterRef, Q, QuerySet

from annotation.importing.merging import TRANSLATED
from annotation.importing.storing import MEDIA_FIELDS
from annotation.models import Assignment, Caption, Import, ImportedClip, Revision, Translation
from annotation.models.assignments import recount_slots
from annotation.privacy import erase_copies
from annotation.supervision.assessments import assess_clips
from earmark.errors import InputError
from earmark.progress import Progress, no_progress
from projects.media.names import remove_unused_media
from projects.models import Clip, Project
from projects.transactions import short_transaction

AT_ONCE = 250
COUNTS = (
    "clips_deleted", "clips_restored", "clips_kept",
    "captions_deleted", "captions_restored", "captions_kept", "translations_outdated",
)  # fmt: skip
_UNFILLED: dict[str, Any] = {
    "given_tokens": None, "answers": {}, "events": [], "draft": "", "drafted_by": "",
}  # fmt: skip


def check_undoable(batch: Import) -> None:
    _check(batch, batch.captions.all(), batch.changes.all())


def preview_undo(batch: Import) -> dict[str, int]:
    """The `COUNTS` of what `revert_import` would do now. Raises if it would be refused."""
    check_undoable(batch)
    counts: Counter[str] = Counter()
    for ids in _id_batches(batch.captions.all(), no_progress):
        counts.update(_CaptionsPlan(batch, ids).counts())
    for ids in _id_batches(batch.changes.all(), no_progress):
        counts.update(_ClipsPlan(batch, ids).counts())
    return {key: counts[key] for key in COUNTS}


def revert_import(batch: Import, progress: Progress) -> dict[str, int]:
    """Reverts it in short transactions. Each checks again, as people may be working meanwhile."""
    check_undoable(batch)
    batch.state = Import.State.UNDOING
    batch.save(update_fields=["state"])
    for ids in _id_batches(batch.captions.all(), progress):
        with short_transaction():
            _check(batch, Caption.objects.filter(pk__in=ids), batch.changes.none())
            _apply(_CaptionsPlan(batch, ids))
    for ids in _id_batches(batch.changes.all(), progress):
        with short_transaction():
            changes = ImportedClip.objects.filter(pk__in=ids)
            _check(batch, batch.captions.none(), changes)
            hashes = set(changes.values_list("clip__content_hash", flat=True))
            _apply(_ClipsPlan(batch, ids))
        remove_unused_media(batch.project, hashes)
    assess_clips(batch.project.clips.all())
    if batch.made_timed and not batch.project.has_events:
        Project.objects.filter(pk=batch.project_id).update(is_timed=False)
    batch.new_scenes.filter(clips=None).delete()
    batch.state, batch.undone = Import.State.UNDONE, batch.undone or dict.fromkeys(COUNTS, 0)
    batch.save(update_fields=["state", "undone"])
    return batch.undone


def _apply(plan: "_CaptionsPlan | _ClipsPlan") -> None:
    """Adds the plan's counts to its import's in the same transaction, so a crash loses none."""
    batch, counts = plan.batch, plan.counts()
    batch.undone = {key: (batch.undone or {}).get(key, 0) + counts[key] for key in COUNTS}
    batch.save(update_fields=["undone"])
    plan.apply()


def _id_batches(rows: QuerySet[Any], progress: Progress) -> Iterator[list[int]]:
    """The rows' ids in batches, latest first: a clip may get back a name that a later one took."""
    ids = list(rows.order_by("-pk").values_list("pk", flat=True))
    for done in range(0, len(ids), AT_ONCE):
        yield ids[done : done + AT_ONCE]
        progress("Undoing", min(done + AT_ONCE, len(ids)), len(ids))


def _other_changes(batch: Import, clips: Sequence[int]) -> QuerySet[ImportedClip]:
    return ImportedClip.objects.filter(clip__in=clips).exclude(batch=batch).order_by("pk")


class _CaptionsPlan:
    """Some of an import's captions. Each is deleted, or goes to another import that had it."""

    def __init__(self, batch: Import, ids: Sequence[int]) -> None:
        self.batch = batch
        clip_of = dict(Caption.objects.filter(pk__in=ids).values_list("pk", "clip"))
        self.clips = list(clip_of.values())
        self.deleted = set(clip_of)
        self.transferred: dict[int, set[int]] = defaultdict(set)  # By the import that gets them.
        others = _other_changes(batch, self.clips).values_list("batch", "matched_captions")
        for other, matched in others:
            if shared := self.deleted.intersection(matched):
                self.transferred[other] |= shared
                self.deleted -= shared

    def counts(self) -> Counter[str]:
        kept = sum(map(len, self.transferred.values()))
        return Counter(captions_deleted=len(self.deleted), captions_kept=kept)

    def apply(self) -> None:
        for other, ids in self.transferred.items():
            Caption.objects.filter(pk__in=ids).update(imported_by=other)
        Caption.objects.filter(pk__in=self.deleted).delete()
        recount_slots(self.batch.project, Clip.objects.filter(pk__in=self.clips))


class _ClipsPlan:
    """Some of an import's changes to clips. Each clip is deleted, restored or left as it is."""

    def __init__(self, batch: Import, ids: Sequence[int]) -> None:
        self.batch = batch
        self.changes = ImportedClip.objects.filter(pk__in=ids)
        rows = list(self.changes.select_related("clip").defer("clip__peaks").order_by("-pk"))
        self.clips = [change.clip_id for change in rows]
        others = defaultdict(list)
        for other in _other_changes(batch, self.clips):
            others[other.clip_id].append(other)
        self.deleted: set[int] = set()
        self.kept = 0  # Clips that the import added, and that stay.
        self.restored: dict[int, dict[str, Any]] = {}  # By clip, the values to put back.
        self.unfilled: dict[int, list[str]] = defaultdict(list)  # By caption, the fields to empty.
        self.successors: list[ImportedClip] = []  # Later changes, which take over what they share.
        self._scenes = {None, *batch.project.scenes.values_list("pk", flat=True)}
        for change in rows:
            self._add(change, others[change.clip_id])

    def counts(self) -> Counter[str]:
        reworded = [pk for pk, fields in self.unfilled.items() if set(fields) & set(TRANSLATED)]
        originals = Caption.objects.filter(pk__in=reworded)
        digests = {caption.pk: caption.wording_digest for caption in originals}
        return Counter(
            clips_deleted=len(self.deleted),
            clips_restored=len(self.restored),
            clips_kept=self.kept,
            captions_restored=len(self.unfilled),
            translations_outdated=len(Translation.objects.made_from(digests)),
        )

    def apply(self) -> None:
        clips = self.batch.project.clips
        erase_copies(self.batch.project, self.deleted)
        clips.filter(pk__in=self.deleted).delete()
        for pk, values in self.restored.items():
            if "content_hash" in values:
                values["peaks"] = b""
            if "name" in values and clips.filter(name=values["name"]).exists():
                del values["name"]
            clips.filter(pk=pk).update(**values)
        for caption in Caption.objects.filter(pk__in=self.unfilled):
            for name in self.unfilled[caption.pk]:
                setattr(caption, name, _UNFILLED[name])
            caption.save(update_fields=[*self.unfilled[caption.pk], "searchable"])
        for successor in self.successors:
            successor.save()
        recount_slots(self.batch.project, clips.filter(pk__in=self.clips))
        self.changes.delete()

    def _add(self, change: ImportedClip, others: Sequence[ImportedClip]) -> None:
        later = [other for other in others if other.pk > change.pk]
        if change.is_new:
            is_edited = _is_edited(change)
            if not (others or is_edited):
                self.deleted.add(change.clip_id)
                return
            self.kept += 1
            if later:
                later[0].is_new = True
            elif is_edited:
                return  # It is the admin's clip now.
        self.successors += later
        self._restore_fields(change, later)
        self._unfill_captions(change, later)

    def _restore_fields(self, change: ImportedClip, later: Sequence[ImportedClip]) -> None:
        clip, given, values = change.clip, change.given or {}, {}
        for name, earlier in _earlier_values(change).items():
            key = _key_field(name)
            if successor := next((other for other in later if key in (other.given or {})), None):
                successor.before[name] = earlier
            elif key not in given or getattr(clip, key) == given[key]:
                values[name] = earlier
        if values.get("scene_id") not in self._scenes:
            values["scene_id"] = None
        if any(getattr(clip, name) != value for name, value in values.items()):
            self.restored[clip.pk] = values

    def _unfill_captions(self, change: ImportedClip, later: Sequence[ImportedClip]) -> None:
        for name, ids in change.filled_captions.items():
            for pk in ids:
                if successor := next((x for x in later if pk in x.matched_captions), None):
                    successor.filled_captions.setdefault(name, []).append(pk)
                else:
                    self.unfilled[pk].append(name)


def _is_edited(change: ImportedClip) -> bool:
    """Whether an admin has given the clip a scene, a split or a state since it was imported."""
    clip, given = change.clip, change.given
    state = clip.state_before_private if clip.private_through_id else clip.state
    return given is not None and (
        clip.scene_id != given.get("scene_id")
        or (clip.split_is_given and clip.split != given.get("split"))
        or state not in (Clip.State.ACTIVE, Clip.State.CUT, given.get("state"))
    )


def _earlier_values(change: ImportedClip) -> dict[str, Any]:
    if not change.is_new:
        return change.before
    given, blank = change.given or {}, Clip()
    fields = [*given, *(MEDIA_FIELDS if "content_hash" in given else ())]
    return {field: getattr(blank, field) for field in fields if field not in ("name", "peaks")}


def _key_field(field: str) -> str:
    """The field that decides whether `field` is restored, since some are restored together."""
    if field in MEDIA_FIELDS and field != "duration":
        return "content_hash"
    return "split" if field == "split_is_given" else field


def _check(batch: Import, captions: QuerySet[Caption], changes: QuerySet[ImportedClip]) -> None:
    changes = changes.exclude(ImportedClip.IS_UNCHANGED)
    new = changes.filter(is_new=True).values("clip")
    # By the order of the changes, since an import may be started after newer ones.
    own_earlier = changes.filter(clip=OuterRef("clip"), pk__lt=OuterRef("pk"))
    changed_again = ImportedClip.objects.filter(Exists(own_earlier), ~ImportedClip.IS_UNCHANGED)
    added = Caption.objects.filter(clip__in=new).exclude(imported_by=batch)
    if batch.state == Import.State.UNDOING:  # By now, some of its own belong to later imports.
        added = added.filter(imported_by=None)
    later = (
        Import.objects.exclude(pk=batch.pk)
        .filter(Q(pk__in=changed_again.values("batch")) | Q(pk__in=added.values("imported_by")))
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
        added,
        *_referring_to(Caption, captions),
        *_referring_to(Clip, losing_sound, but=(Assignment, Caption, Clip, Revision, ImportedClip)),
    ]
    if kinds := {str(rows.model._meta.verbose_name_plural) for rows in dependents if rows.exists()}:
        raise InputError(
            "This import cannot be undone while these depend on it: %(kinds)s.",
            kinds=", ".join(sorted(kinds)),
        )


def _referring_to(
    model: type[Model], rows: QuerySet[Any, Any], but: tuple[type[Model], ...] = ()
) -> Iterator[QuerySet[Any]]:
    """For each foreign key to `model`, in any app, the rows that point to `rows`."""
    for relation in model._meta.get_fields(include_hidden=True):
        if isinstance(relation, ForeignObjectRel) and relation.related_model not in but:
            field = relation.field
            yield field.model._default_manager.filter(**{f"{field.name}__in": rows})
