"""Takes a snapshot: chooses and splits the clips, writes them in batches, then publishes it."""

import hashlib
import json
from collections import Counter
from collections.abc import Collection, Iterator, Mapping, Sequence
from dataclasses import fields
from datetime import timedelta

from django.db import transaction
from django.db.models import Max, QuerySet
from django.utils import timezone
from django.utils.translation import gettext_noop

from annotation.corpus import CaptionRecord, ClipRecord, Corpus
from annotation.corpus_queries import generated_captions, stream_clips
from annotation.dataset.merges import merge_table
from annotation.dataset.tags import Merges
from captioning.models import UNFINISHED, Snapshot, SnapshotClip
from earmark.errors import InputError
from earmark.progress import Progress, batched, no_progress
from earmark.splits import ClipToSplit, assign_splits, count_leaks
from earmark.text.user_input import known_spelling
from projects.bulk import insert_rows
from projects.models import Clip, Member, Project, Role, audit
from projects.transactions import short_transaction

BATCH = 2000
ABANDONED_AFTER = timedelta(minutes=2)
_CAPTION_FIELDS = [field.name for field in fields(CaptionRecord) if field.name != "events"]


def take_snapshot(
    *,
    actor: Member,
    scenes: Collection[str] = (),
    with_generated: bool = False,
    for_captions_only: bool = False,
    progress: Progress = no_progress,
) -> Snapshot:
    """Freezes the captioned clips of `scenes`, or of all. Equal data gives the same snapshot.

    A machine's captions are left out unless they are asked for, or the whole project is generated.
    Tag merges are frozen too. With `for_captions_only`, a snapshot that differs in nothing else is
    reused, so that a merge does not part a new system from the leaderboard of the earlier ones.
    """
    actor.require(Role.ADMIN)
    project = actor.project
    scenes = {known_spelling(scene, project.scene_names) for scene in scenes}
    if unknown := scenes - set(project.scene_names):
        raise InputError("The project has no scene %(name)s.", name=min(unknown))
    with_generated = with_generated or project.is_generated
    others: list[ClipToSplit] = []

    def chosen() -> Iterator[ClipRecord]:
        for clip in stream_clips(project, with_generated=with_generated):
            if clip.captions and (not scenes or clip.scene in scenes):
                yield clip
            elif clip.split:
                others.append(_item(clip, project.language))

    corpus = Corpus.of(chosen())
    if not corpus.clips and not with_generated and generated_captions(project).exists():
        raise InputError(
            "The only captions are a machine's. To use them as references, take a snapshot that "
            "asks for them (earmark snapshot --with-generated), and choose that one."
        )
    if not corpus.clips:
        raise InputError("There are no captioned clips to put in a snapshot.")
    splits, leaks = _split([_item(clip, project.language) for clip in corpus.clips], others)
    digest = _digest(corpus, splits)
    merges = {each: table for each in corpus.languages if (table := merge_table(project, each))}
    if same := _same_snapshot(project, digest, None if for_captions_only else merges):
        return same
    snapshot = Snapshot.with_unfinished.create(
        project=project,
        number=UNFINISHED,
        digest=digest,
        scenes=sorted(scenes),
        languages=corpus.languages,
        splits=Counter(splits),
        caption_count=0,
        tag_merges=merges,
        leaking_clips=leaks,
    )
    try:
        _write_clips(snapshot, corpus, splits, progress)
        if with_generated:
            snapshot.generated_captions = _count_generated(snapshot)
        return _publish(actor, snapshot)
    finally:
        if snapshot.number == UNFINISHED:
            _discard(snapshot.pk)


@transaction.atomic
def freeze_for_scoring(project: Project, clips: QuerySet[Clip], language: str) -> Snapshot:
    """Freezes some clips with their references in one language, and gives none of them a split.

    The snapshot has no number. Equal data gives the same one.
    """
    project.lock()
    records = stream_clips(project, with_generated=project.is_generated, among=clips)
    corpus = Corpus.of(records).where(language=language, timed=True)
    if not corpus.clips:
        raise InputError("There are no clips to score.")
    digest = _digest(corpus, [""] * len(corpus.clips))
    same = Snapshot.with_unfinished.filter(project=project, number=None, digest=digest)
    if found := next((each for each in same if each.languages == [language]), None):
        return found
    drafted = sum(bool(each.drafted_by) for clip in corpus.clips for each in clip.captions)
    snapshot = Snapshot.with_unfinished.create(
        project=project,
        digest=digest,
        languages=[language],
        splits={"": len(corpus.clips)},
        caption_count=sum(len(clip.captions) for clip in corpus.clips),
        drafted_captions={"": drafted} if drafted else {},
    )
    for batch in batched(corpus.clips, BATCH):
        insert_rows([_freeze(snapshot, clip, "") for clip in batch])
    return snapshot


def discard_abandoned_snapshots() -> None:
    """Deletes snapshots left unfinished by a killed process: they block deleting their clips."""
    unfinished = Snapshot.with_unfinished.filter(number=UNFINISHED)
    for snapshot in unfinished.filter(created_at__lt=timezone.now() - ABANDONED_AFTER):
        _discard(snapshot.pk)


def _same_snapshot(
    project: Project, digest: str, merges: Mapping[str, Merges] | None
) -> Snapshot | None:
    """The first snapshot of this data with these tag merges or, for None, with any."""
    same_data = project.snapshots.filter(digest=digest).order_by("number")
    return next((each for each in same_data if merges in (None, each.tag_merges)), None)


def _discard(pk: int) -> None:
    rows = SnapshotClip.objects.filter(snapshot=pk, snapshot__number=UNFINISHED)
    while ids := list(rows.values_list("pk", flat=True)[:BATCH]):
        with short_transaction():
            SnapshotClip.objects.filter(pk__in=ids).delete()
    Snapshot.with_unfinished.filter(pk=pk, number=UNFINISHED).delete()


def _split(items: Sequence[ClipToSplit], others: Sequence[ClipToSplit]) -> tuple[list[str], int]:
    """Each item's split, and the number of items that leak between splits.

    `others` are clips outside the snapshot. An item of the same recording or content as one of them
    gets its split.
    """
    keys = {key for item in items for key in (item.source, item.content) if key}
    related = [item for item in others if item.source in keys or item.content in keys]
    splits = assign_splits([*items, *related])[: len(items)]
    return splits, count_leaks(items, splits)


def _item(clip: ClipRecord, language: str) -> ClipToSplit:
    captions = clip.captions_in(language) or clip.captions
    tokens = sum(len(caption.words) for caption in captions)
    return ClipToSplit(
        tokens, len(captions), clip.split, clip.source, clip.offset or 0, clip.content_hash
    )


def _digest(corpus: Corpus, splits: Sequence[str]) -> str:
    """The SHA-256 of the data, without ids, so that it is the same in another installation."""
    digest = hashlib.sha256()
    for index, clip in corpus.by_name():
        captions = [_digested(caption) for caption in clip.captions]
        entry = [clip.name, splits[index], clip.scene, clip.content_hash, captions]
        digest.update(json.dumps(entry, sort_keys=True).encode())
    return digest.hexdigest()


def _digested(caption: CaptionRecord) -> list[object]:
    """A draft and events count only where there are some, so that other data keeps its digest."""
    draft = [caption.draft, caption.drafted_by] if caption.drafted_by else []
    events = [caption.events] if caption.events else []
    return [caption.language, caption.text, caption.given_tokens, caption.answers, *draft, *events]


def _write_clips(
    snapshot: Snapshot, corpus: Corpus, splits: Sequence[str], progress: Progress
) -> None:
    done = 0
    snapshot.drafted_captions = drafted = Counter[str]()
    for batch in batched(zip(corpus.clips, splits, strict=True), BATCH):
        rows = [_freeze(snapshot, clip, split) for clip, split in batch]
        with short_transaction():
            _lock_and_renew(snapshot)
            _remember_splits(rows)
            insert_rows(rows)
        snapshot.caption_count += sum(len(row.captions) for row in rows)
        drafted.update(row.split for row in rows for each in row.captions if each["drafted_by"])
        done += len(rows)
        progress("Freezing and splitting", done, len(splits))


def _freeze(snapshot: Snapshot, clip: ClipRecord, split: str) -> SnapshotClip:
    return SnapshotClip(
        snapshot_id=snapshot.pk,
        clip_id=clip.id,
        split=split,
        scene=clip.scene,
        has_media=bool(clip.content_hash),
        captions=list(map(_frozen, clip.captions)),
    )


def _frozen(caption: CaptionRecord) -> dict[str, object]:
    frozen = {name: getattr(caption, name) for name in _CAPTION_FIELDS}
    return frozen | {"events": caption.events} if caption.events else frozen


def _remember_splits(rows: Sequence[SnapshotClip]) -> None:
    """Saves each clip's split, so that a later snapshot cannot train on a former dev clip."""
    for split in {row.split for row in rows}:
        ids = [row.clip_id for row in rows if row.split == split]
        clips = Clip.objects.filter(pk__in=ids)
        clips.filter(split="").update(split=split)
        if clips.filter(split=split).count() < len(ids):
            raise InputError("Clips changed while the snapshot was being taken. Try again.")


def _count_generated(snapshot: Snapshot) -> Counter[str]:
    frozen = generated_captions(snapshot.project).filter(clip__snapshot_entries__snapshot=snapshot)
    return Counter(frozen.values_list("clip__snapshot_entries__split", flat=True).iterator())


@transaction.atomic
def _publish(actor: Member, snapshot: Snapshot) -> Snapshot:
    """Numbers the snapshot and returns it, or returns an equal one that was finished meanwhile."""
    _lock_and_renew(snapshot)
    if same := _same_snapshot(actor.project, snapshot.digest, snapshot.tag_merges):
        return same
    latest = actor.project.snapshots.aggregate(number=Max("number", default=0))["number"]
    snapshot.number, snapshot.created_at = latest + 1, timezone.now()
    snapshot.save()
    audit(actor, gettext_noop("Took a snapshot"), snapshot.number)
    return snapshot


def _lock_and_renew(snapshot: Snapshot) -> None:
    """Locks the project and updates `created_at`, an unfinished snapshot's heartbeat."""
    snapshot.project.lock()
    alive = Snapshot.with_unfinished.filter(
        pk=snapshot.pk, created_at__gt=timezone.now() - ABANDONED_AFTER
    )
    if not alive.update(created_at=timezone.now()):
        raise InputError("The snapshot was interrupted for too long. Try again.")
