"""Reads a project's data as a `Corpus`: the current data, or a snapshot's."""

import json
from collections import defaultdict
from collections.abc import Iterator, Sequence
from typing import Any, Protocol

from django.apps import apps
from django.db.models import OuterRef, Q, QuerySet, Subquery, TextField
from django.db.models.functions import Cast, Coalesce

from annotation.corpus import CaptionRecord, ClipRecord, Corpus
from annotation.models import Caption, Translation
from earmark.errors import InputError
from projects.bulk import id_list
from projects.models import Clip, Project

BATCH = 2000
CLIP_COLUMNS = (
    "id", "name", "state", "duration", "original", "content_hash",
    "source", "offset", "licence", "author",
)  # fmt: skip
# JSON comes as text: most of it is empty, and decoding that took a third of the time.
_CAPTION_COLUMNS: tuple[Any, ...] = (
    "text", "language", "words",
    *(Cast(column, TextField()) for column in ("given_tokens", "answers", "events")),
    Coalesce("member__pseudonym", "given_rater"), "origin", "draft", "drafted_by",
)  # fmt: skip
_PRIVATE = Clip.State.PRIVATE.value
_IN_USE = Q(state=Clip.State.ACTIVE) | Q(state=_PRIVATE, state_before_private=Clip.State.ACTIVE)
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


def read_corpus(project: Project, snapshot_number: int | None = None) -> Corpus:
    """A snapshot's data as it was frozen, or else all clips in use with the captions that count."""
    return Corpus(stream_clips(project, snapshot_number))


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
    wanted = _wanted_captions(with_generated).order_by("clip", "id")
    outdated = Translation.objects.outdated(project)
    clips = (project.clips if among is None else among).filter(_IN_USE)
    for rows in rows_in_batches(clips, *CLIP_COLUMNS, "split", "scene__name"):
        caption_rows = defaultdict(list)
        own = wanted.filter(clip__in=id_list(row[0] for row in rows))
        for row in own.values_list("clip", "pk", *_CAPTION_COLUMNS):
            if row[1] not in outdated:
                caption_rows[row[0]].append(row[2:])
        for *columns, split, scene in rows:
            captions = list(map(_caption_record, caption_rows.pop(columns[0], ())))
            yield clip_record(columns, split, scene or "", captions)
    project.require_not_deleted()


def stream_answers(
    project: Project, language: str, question: str, among: QuerySet[Clip]
) -> Iterator[tuple[int, str]]:
    """The clip's id and the answer to `question` of each caption that `stream_clips` gives with a
    text in `language`. It reads nothing else, and so takes a fraction of the time."""
    outdated = Translation.objects.outdated(project)
    captions = _wanted_captions(with_generated=True).filter(
        language=language, clip__in=among.filter(_IN_USE)
    )
    rows = captions.exclude(text="").values_list("pk", "clip", Cast("answers", TextField()))
    for pk, clip, answers in rows.iterator(BATCH):
        if pk not in outdated and (answer := json.loads(answers).get(question)):
            yield clip, answer


def rows_in_batches(rows: QuerySet[Any], key: str, *columns: Any) -> Iterator[list[Any]]:
    """Pages through `rows` by their unique column `key`, as tuples of the key and the columns.

    Unlike `iterator()`, this holds no cursor open, so the reader may write meanwhile.
    """
    rest = ordered = rows.order_by(key).values_list(key, *columns)
    while batch := list(rest[:BATCH]):
        yield batch
        rest = ordered.filter(**{f"{key}__gt": batch[-1][0]})


def clip_record(
    columns: Sequence[Any], split: str, scene: str, captions: list[CaptionRecord]
) -> ClipRecord:
    """`columns` are the values of `CLIP_COLUMNS`."""
    pk, name, state, duration, original, content_hash, source, offset, licence, author = columns
    is_private = state == _PRIVATE
    media = "" if is_private else original
    return ClipRecord(
        pk, name, captions, split, scene, duration, media, content_hash,
        source, offset, licence, author, is_private=is_private,
    )  # fmt: skip


def _counted(project: Project) -> QuerySet[Caption]:
    return project.captions.filter(state__in=Caption.COUNTED).filter(
        Q(translation_of=None) | Q(translation_of__state__in=Caption.COUNTED)
    )


def _wanted_captions(with_generated: bool) -> QuerySet[Caption]:
    """As `_counted`, in a form to narrow to a batch of clips.

    For each batch, SQLite would read all captions if the project were a condition, and PostgreSQL
    if the originals of translations were joined.
    """
    captions = Caption.objects.filter(state__in=Caption.COUNTED)
    if not with_generated:
        captions = captions.exclude(origin=Caption.Origin.GENERATED)
    original = Subquery(captions.filter(pk=OuterRef("translation_of")).values("pk"))
    return captions.filter(Q(translation_of=None) | Q(translation_of=original))


def _caption_record(row: tuple[Any, ...]) -> CaptionRecord:
    """`row` has the values of `_CAPTION_COLUMNS`."""
    text, language, words, tokens, answers, events, rater, origin, draft, drafted_by = row
    tokens = tokens and json.loads(tokens)
    answers = {} if answers == "{}" else json.loads(answers)
    events = [] if events == "[]" else json.loads(events)
    return CaptionRecord(
        text, language, words.split(), tokens, answers, rater, origin, draft, drafted_by, events
    )
