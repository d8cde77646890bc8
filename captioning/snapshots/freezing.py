import hashlib
import json
from collections import Counter, defaultdict
from collections.abc import Collection, Sequence
from dataclasses import fields, replace
from typing import Any

from django.db import transaction
from django.utils.translation import gettext_noop

from annotation.corpus import CaptionRecord, ClipRecord, Corpus
from annotation.sources import generated_captions, read_corpus
from captioning.models import Snapshot, SnapshotClip
from ml.errors import InputError
from ml.splits import Item, assign_splits, count_leaks
from projects.audit import audit
from projects.models import Member, Project, Role
from projects.spelling import known_spelling

BATCH = 2000


def take_snapshot(
    *, actor: Member, scenes: Collection[str] = (), with_generated: bool = False
) -> Snapshot:
    """Freezes the captioned clips of `scenes`, or of all. Equal data gives the same snapshot.

    A machine's captions are left out unless they are asked for, or the whole project is generated.
    """
    actor.require(Role.ADMIN)
    project = actor.project
    scenes = {known_spelling(scene, project.scene_names) for scene in scenes}
    if unknown := scenes - set(project.scene_names):
        raise InputError("The project has no scene %(name)s.", name=min(unknown))
    with_generated = with_generated or project.is_generated
    everything = read_corpus(project, with_generated=with_generated).clips
    clips = [clip for clip in everything if clip.captions and (not scenes or clip.scene in scenes)]
    if not clips and not with_generated and generated_captions(project).exists():
        raise InputError(
            "The only captions are a machine's. To use them as references, take a snapshot that "
            "asks for them (earmark snapshot --with-generated), and choose that one."
        )
    if not clips:
        raise InputError("There are no captioned clips to put in a snapshot.")
    generated = generated_captions(project).values_list("clip", flat=True) if with_generated else ()
    # Clips outside this snapshot that have a split bind their relatives inside it.
    chosen = {clip.id for clip in clips}
    ties = {tie for clip in clips for tie in (clip.source, clip.content_hash) if tie}
    relatives = [
        clip
        for clip in everything
        if clip.split and clip.id not in chosen and ties & {clip.source, clip.content_hash}
    ]
    items = [_item(clip, project.language) for clip in (*clips, *relatives)]
    splits = assign_splits(items)[: len(clips)]
    split_clips = [replace(clip, split=split) for clip, split in zip(clips, splits, strict=True)]
    split_of = {clip.id: clip.split for clip in split_clips}
    rows = [_freeze(clip) for clip in split_clips]
    digest = _digest(split_clips, rows)
    with transaction.atomic():
        project.lock()
        if same := project.snapshots.filter(digest=digest).first():
            return same
        latest = project.snapshots.first()
        snapshot = project.snapshots.create(
            number=latest.number + 1 if latest else 1,
            digest=digest,
            scenes=sorted(scenes),
            languages=Corpus(clips).languages,
            splits=Counter(splits),
            caption_count=sum(len(clip.captions) for clip in clips),
            generated_captions=Counter(split_of[clip] for clip in generated if clip in split_of),
            leaking_clips=count_leaks(items[: len(clips)], splits),
        )
        for row in rows:
            row.snapshot = snapshot
        SnapshotClip.objects.bulk_create(rows, batch_size=BATCH)
        _remember_splits(project, clips, splits)
        audit(actor, gettext_noop("Took a snapshot"), snapshot.number)
    return snapshot


def _item(clip: ClipRecord, language: str) -> Item:
    captions = clip.captions_in(language) or clip.captions
    tokens = sum(len(caption.words) for caption in captions)
    return Item(tokens, len(captions), clip.split, clip.source, clip.offset or 0, clip.content_hash)


def _freeze(clip: ClipRecord) -> SnapshotClip:
    names = [field.name for field in fields(CaptionRecord)]
    return SnapshotClip(
        clip_id=clip.id,
        split=clip.split,
        scene=clip.scene,
        has_media=bool(clip.content_hash),
        captions=[{name: getattr(caption, name) for name in names} for caption in clip.captions],
    )


def _digest(clips: Sequence[ClipRecord], rows: Sequence[SnapshotClip]) -> str:
    """Depends on the data alone, so it is the same in another installation."""
    digest = hashlib.sha256()
    for clip, row in sorted(zip(clips, rows, strict=True), key=lambda pair: pair[0].name):
        captions: list[Any] = [
            [caption[key] for key in ("language", "text", "given_tokens", "answers")]
            for caption in row.captions
        ]
        entry = [clip.name, clip.split, clip.scene, clip.content_hash, captions]
        digest.update(json.dumps(entry, sort_keys=True).encode())
    return digest.hexdigest()


def _remember_splits(project: Project, clips: Sequence[ClipRecord], splits: Sequence[str]) -> None:
    """A clip that was ever in dev must not be trained on in a later snapshot."""
    new = defaultdict(list)
    for clip, split in zip(clips, splits, strict=True):
        if not clip.split:
            new[split].append(clip.id)
    for split, ids in new.items():
        for start in range(0, len(ids), BATCH):
            batch = ids[start : start + BATCH]
            unchanged = project.clips.filter(pk__in=batch, split__in=["", split])
            if unchanged.update(split=split) < len(batch):
                raise InputError("Clips changed while the snapshot was being taken. Try again.")
