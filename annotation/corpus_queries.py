"""Reads a project's data as a `Corpus`: the current data, or a snapshot's."""

from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from typing import Any, Protocol

from django.apps import apps
from django.db.models import Q, QuerySet
from django.db.models.functions import Coalesce

from annotation.corpus import CaptionRecord, ClipRecord, Corpus
from annotation.models import Caption, Translation
from earmark.errors import InputError
from projects.models import Clip, Project

BATCH = 2000
CLIP_COLUMNS = (
    "id", "name", "split", "scene__name", "duration", "original", "state", "content_hash",
    "source", "offset", "licence", "author",
)  # fmt: skip
_GENERATED = Q(origin=Caption.Origin.GENERATED) | Q(translation_of__origin=Caption.Origin.GENERATED)


class SnapshotLike(Protocol):
    """A snapshot, as far as this package needs to know one. They belong to `captioning`."""

    number: int
    digest: str

    def corpus(self) -> Corpus: ...

    def stream_clips(self) -> Iterator[ClipRecord]: ...


def snapshots_of(project: Project) -> QuerySet[Any]:
    """The project's snapshots, newest first."""
    return apps.get_model("captioning", "Snapshot").objects.filter(project=project)


def find_snapshot(project: Project, number: int) -> SnapshotLike:
    snapshot = snapshots_of(project).filter(number=number).first()
    if snapshot is None:
        raise InputError("There is no snapshot %(number)s.", number=number)
    return snapshot


def generated_captions(project: Project) -> QuerySet[Caption]:
    """The dataset's machine-written captions, with their translations."""
    return _counted(project).filter(_GENERATED)


def reference_captions(project: Project) -> QuerySet[Caption]:
    """The captions that serve as references by default: a machine's only in a generated project."""
    return _counted(project).exclude(Q() if project.is_generated else _GENERATED)


def read_corpus(
    project: Project, snapshot_number: int | None = None, *, with_generated: bool = True
) -> Corpus:
    """A snapshot's data as it was frozen, or else all clips in use with the captions that count."""
    return Corpus.of(stream_clips(project, snapshot_number, with_generated=with_generated))


def stream_clips(
    project: Project,
    snapshot_number: int | None = None,
    *,
    with_generated: bool = True,
    among: QuerySet[Clip] | None = None,
) -> Iterator[ClipRecord]:
    """The clips of `read_corpus`, for a reader that needs each only once.

    `among` narrows the current data to some of the project's clips.
    """
    if snapshot_number is not None:
        yield from find_snapshot(project, snapshot_number).stream_clips()
        return
    wanted = (
        _counted(project)
        .exclude(Q() if with_generated else _GENERATED)
        .order_by("clip", "id")
        .values_list(
            "pk", "clip_id", "text", "language", "words", "given_tokens", "answers",
            Coalesce("member__pseudonym", "given_rater"), "origin", "draft", "drafted_by", "events",
        )
    )  # fmt: skip
    outdated = Translation.objects.outdated(project)
    withheld = Q(state=Clip.State.PRIVATE, state_before_private=Clip.State.ACTIVE)
    clips = (project.clips if among is None else among).filter(
        Q(state=Clip.State.ACTIVE) | withheld
    )
    for rows in rows_in_batches(clips.values(*CLIP_COLUMNS), "id"):
        captions: defaultdict[int, list[CaptionRecord]] = defaultdict(list)
        ids = [row["id"] for row in rows]
        batch = Q(clip__gte=ids[0], clip__lte=ids[-1]) if among is None else Q(clip__in=ids)
        for pk, clip_id, text, language, words, *rest in wanted.filter(batch):
            if pk not in outdated:
                captions[clip_id].append(CaptionRecord(text, language, words.split(), *rest))
        yield from (clip_record(row, captions[row["id"]]) for row in rows)


def rows_in_batches(rows: QuerySet[Any, Any], key: str) -> Iterator[list[dict[str, Any]]]:
    """Pages through `rows`, a `values()` queryset, by its unique column `key`.

    Unlike `iterator()`, this holds no cursor open, so the reader may write meanwhile.
    """
    rest = rows = rows.order_by(key)
    while batch := list(rest[:BATCH]):
        yield batch
        rest = rows.filter(**{f"{key}__gt": batch[-1][key]})


def clip_record(row: Mapping[str, Any], captions: Sequence[CaptionRecord]) -> ClipRecord:
    """Builds the record from a row of `CLIP_COLUMNS`."""
    fields = dict(row)
    is_private = fields.pop("state") == Clip.State.PRIVATE
    original, scene = fields.pop("original"), fields.pop("scene__name") or ""
    media = "" if is_private else original
    return ClipRecord(**fields, scene=scene, media=media, captions=captions, is_private=is_private)


def _counted(project: Project) -> QuerySet[Caption]:
    return project.captions.filter(state__in=Caption.COUNTED).filter(
        Q(translation_of=None) | Q(translation_of__state__in=Caption.COUNTED)
    )
