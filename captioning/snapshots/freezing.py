"""Takes a snapshot: chooses and splits the clips, writes them in batches, then publishes it."""

import hashlib
import json
from collections import Counter
from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from functools import partial

from django.db import transaction
from django.db.models import Max, QuerySet
from django.utils import timezone
from django.utils.translation import gettext_noop

from annotation.corpus import CaptionRecord, ClipRecord, Corpus
from annotation.corpus_queries import generated_captions, stream_clips
from annotation.dataset.merges import merge_table
from annotation.dataset.tags import Merges
from annotation.spools import Spool, sorted_by_key
from captioning.models import Snapshot, SnapshotClip
from earmark.errors import InputError
from earmark.progress import Progress, batched, no_progress
from earmark.splits import ClipToSplit, assign_splits
from earmark.text.user_input import known_spelling
from projects.bulk import id_list, insert_rows, row_maker
from projects.hiding import hidden_while_built
from projects.models import Clip, Member, Project, Role, audit
from projects.planner import refresh_statistics
from projects.transactions import short_transaction

BATCH = 2000
_SORTED_JSON = json.JSONEncoder(sort_keys=True, check_circular=False)
_snapshot_clip = row_maker(SnapshotClip)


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
    to_split, others = Spool[ClipToSplit](), Spool[ClipToSplit]()

    def chosen() -> Iterator[ClipRecord]:
        for clip in stream_clips(project, with_generated=with_generated):
            if clip.captions and (not scenes or clip.scene in scenes):
                to_split.append(_to_split(clip, project.language))
                yield clip
            elif clip.split:
                others.append(_to_split(clip, project.language))

    corpus = Corpus(chosen())
    if not corpus.clips and not with_generated and generated_captions(project).exists():
        raise InputError(
            "The only captions are a machine's. To use them as references, take a snapshot that "
            "asks for them (earmark snapshot --with-generated), and choose that one."
        )
    if not corpus.clips:
        raise InputError("There are no captioned clips to put in a snapshot.")
    splits, leaks = assign_splits(to_split, others)
    digest = _digest(corpus.clips, splits)
    merges = {each: table for each in corpus.languages if (table := merge_table(project, each))}
    if same := _same_snapshot(project, digest, None if for_captions_only else merges):
        return same
    snapshot = Snapshot(
        project=project,
        digest=digest,
        scenes=sorted(scenes),
        languages=corpus.languages,
        splits=Counter(splits),
        caption_count=corpus.counts.captions,
        tag_merges=merges,
        leaking_clips=leaks,
    )
    with hidden_while_built(snapshot):
        _write_clips(snapshot, corpus, splits, progress)
        if with_generated:
            snapshot.generated_captions = _count_generated(snapshot)
        return _publish(actor, snapshot)


@contextmanager
def frozen_for_scoring(
    project: Project, clips: QuerySet[Clip], language: str
) -> Iterator[Snapshot]:
    """Freezes some clips with their references in one language, and gives none of them a split.

    The snapshot has no number. Equal data gives the same one. A new one is hidden, and is
    removed again unless the block calls `publish_frozen` with its first leaderboard.
    """
    records = stream_clips(project, with_generated=project.is_generated, among=clips)
    corpus = Corpus(records).where(language=language, timed=True)
    if not corpus.clips:
        raise InputError("There are no clips to score.")
    digest = _digest(corpus.clips, [""] * len(corpus.clips))
    if found := _same_frozen(project, digest, [language]):
        yield found
        return
    drafted = corpus.counts.drafted_by.total()
    snapshot = Snapshot(
        project=project,
        digest=digest,
        languages=[language],
        splits={"": len(corpus.clips)},
        caption_count=corpus.counts.captions,
        drafted_captions={"": drafted} if drafted else {},
    )
    with hidden_while_built(snapshot):
        for batch in batched(corpus.clips, BATCH):
            rows = [_freeze(snapshot, clip, "") for clip in batch]
            with short_transaction():
                snapshot.renew()
                insert_rows(rows)
        yield snapshot


class AlreadyFrozenError(Exception):
    """Someone else froze the same data meanwhile. Starting again finds their snapshot."""


def publish_frozen(snapshot: Snapshot) -> None:
    """Publishes a new snapshot of `frozen_for_scoring`. Call it with the project locked."""
    if _same_frozen(snapshot.project, snapshot.digest, snapshot.languages):
        raise AlreadyFrozenError
    snapshot.publish()


def _same_frozen(project: Project, digest: str, languages: list[str]) -> Snapshot | None:
    same = Snapshot.with_unnumbered.filter(project=project, number=None, digest=digest)
    return next((each for each in same if each.languages == languages), None)


def _same_snapshot(
    project: Project, digest: str, merges: Mapping[str, Merges] | None
) -> Snapshot | None:
    """The first snapshot of this data with these tag merges or, for None, with any."""
    same_data = project.snapshots.filter(digest=digest).order_by("number")
    return next((each for each in same_data if merges in (None, each.tag_merges)), None)


def _to_split(clip: ClipRecord, language: str) -> tuple[object, ...]:
    """The fields of a `ClipToSplit`."""
    captions = clip.captions_in(language) or clip.captions
    tokens = sum([len(caption.words) for caption in captions])
    return tokens, len(captions), clip.split, clip.source, clip.offset or 0, clip.content_hash


def _digest(clips: Iterable[ClipRecord], splits: Iterable[str]) -> str:
    """The SHA-256 of the data, without ids, so that it is the same in another installation."""

    def entry(clip: ClipRecord, split: str) -> tuple[str, bytes]:
        values = [clip.name, split, clip.scene, clip.content_hash, [*map(_digested, clip.captions)]]
        return clip.name, _SORTED_JSON.encode(values).encode()

    digest = hashlib.sha256()
    for encoded in sorted_by_key(map(entry, clips, splits)):
        digest.update(encoded)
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
    for rows in batched(map(partial(_freeze, snapshot), corpus.clips, splits), BATCH):
        with short_transaction():
            snapshot.project.lock()
            snapshot.renew()
            _remember_splits(rows)
            insert_rows(rows)
        drafted.update(row.split for row in rows for each in row.captions if "drafted_by" in each)
        done += len(rows)
        progress("Freezing and splitting", done, len(splits))
    refresh_statistics(Clip, SnapshotClip)


def _freeze(snapshot: Snapshot, clip: ClipRecord, split: str) -> SnapshotClip:
    return _snapshot_clip(
        snapshot_id=snapshot.pk,
        clip_id=clip.id,
        split=split,
        scene=clip.scene,
        has_media=bool(clip.content_hash),
        captions=list(map(_frozen, clip.captions)),
    )


def _frozen(caption: CaptionRecord) -> dict[str, object]:
    """The caption's fields, without those that are empty by default and here too."""
    frozen: dict[str, object] = {
        "text": caption.text,
        "language": caption.language,
        "words": caption.words,
        "origin": caption.origin,
    }
    if caption.given_tokens is not None:
        frozen["given_tokens"] = caption.given_tokens
    for name in ("answers", "rater", "draft", "drafted_by", "events"):
        if value := getattr(caption, name):
            frozen[name] = value
    return frozen


def _remember_splits(rows: Sequence[SnapshotClip]) -> None:
    """Saves each clip's split, so that a later snapshot cannot train on a former dev clip."""
    for split in {row.split for row in rows}:
        ids = [row.clip_id for row in rows if row.split == split]
        clips = Clip.objects.filter(pk__in=id_list(ids))
        saved = clips.filter(split="").update(split=split)
        if saved < len(ids) and clips.filter(split=split).count() < len(ids):
            raise InputError("Clips changed while the snapshot was being taken. Try again.")


def _count_generated(snapshot: Snapshot) -> Counter[str]:
    frozen = generated_captions(snapshot.project).filter(clip__snapshot_entries__snapshot=snapshot)
    return Counter(frozen.values_list("clip__snapshot_entries__split", flat=True).iterator())


@transaction.atomic
def _publish(actor: Member, snapshot: Snapshot) -> Snapshot:
    """Numbers the snapshot and returns it, or returns an equal one that was finished meanwhile."""
    actor.project.lock()
    if same := _same_snapshot(actor.project, snapshot.digest, snapshot.tag_merges):
        return same
    latest = actor.project.snapshots.aggregate(number=Max("number", default=0))["number"]
    snapshot.number, snapshot.created_at = latest + 1, timezone.now()
    snapshot.publish()
    audit(actor, gettext_noop("Took a snapshot"), snapshot.number)
    return snapshot
