"""Each annotation's quality figures, which order the review queue and never decide anything.

A clip's assessments are always worked out afresh from its captions, never adjusted, so doing it
twice or in another order changes nothing.
"""

import math
from collections.abc import Iterable, Iterator, Sequence, Set
from itertools import groupby
from operator import attrgetter
from statistics import fmean
from typing import Any

import regex
from django.db import connection
from django.db.models import QuerySet
from django.utils import timezone

from annotation.models import Assessment, Assignment, Caption, RaterWord
from earmark.progress import batched
from earmark.text.tokens import is_han, spaced_words
from projects.models import Clip, Member
from projects.queries import compiled_once
from projects.transactions import short_transaction

# Words that nearly every caption has, and that would make any two of them look alike.
_FILLERS = """
    a an the and or of in on at to is are was were be being been as while with by for from it its
    there then that this some something someone sound sounds noise noises heard background can
    的 了 着 有 在 和 与 是 声 音 一 个 中 里 及 并 还 同 时 伴 随 发 出
"""
FILLERS = frozenset(_FILLERS.split())
STEM_LETTERS = 4  # So that "barks" meets "barking" without a stemmer for each language.
_WORD_OR_HAN = regex.compile(r"\p{Han}|[^\W\p{Han}]+")

SECONDS_PER_WORD = 0.5  # 120 words a minute, with no time left for thought or for the questions.
USUAL_SIMILARITY = 0.3
DISSIMILAR = 0.1
DISSIMILAR_SHARE = 0.75
SIMILARITY_DEVIATION = 0.2  # Between one caption and the next.
PRIORITY_PER_WARNING = 0.75
PRIORITY_OF_FLAG = 1.0

BATCH = 500
LONGEST_WORD = 50
_COLUMNS = (
    "id", "project_id", "clip_id", "member_id", "language", "origin", "state", "words",
    "clip__duration", "annotation__seconds", "annotation__warnings", "annotation__submitted_at",
    "drafted_by", "annotation__kept_words", "events",
)  # fmt: skip
_FIGURES = ["state", "day", "seconds", "word_count", "similarity", "is_hasty", "priority"]


def content_words(words: Iterable[str]) -> frozenset[str]:
    """What a caption is about: the stems of its words, and in Chinese their characters."""
    pieces = (word if is_han(word) else [word] for word in words)
    return frozenset(
        part.removesuffix("s")[:STEM_LETTERS]
        for piece in pieces
        for part in piece
        if part not in FILLERS
    )


def words_about(text: str) -> frozenset[str]:
    """The `content_words` of any text. It loads no dictionary, so it may run under a lock."""
    return content_words(_WORD_OR_HAN.findall(text.casefold()))


def cosine(first: Set[str], second: Set[str]) -> float:
    """The cosine similarity of two sets of words, from 0 to 1."""
    return len(first & second) / (math.sqrt(len(first) * len(second)) or 1)


def similarity(own: Set[str], others: Sequence[Set[str]]) -> float | None:
    """The mean `cosine` between `own` and each of `others`. None without others."""
    return fmean(cosine(own, other) for other in others) if others else None


def missing_time(seconds: float, clip_seconds: float, word_count: int) -> float:
    """How far `seconds` falls short of the time to hear the clip and type, from 0 to 1."""
    least = clip_seconds + SECONDS_PER_WORD * word_count
    return max(0, 1 - seconds / least) if least else 0


def priority(missing_time: float, similarity: float | None, warnings: int) -> float:
    """Up to 2 for too little time, and up to 1 for a caption unlike the clip's others."""
    dissimilarity = 0 if similarity is None else max(0, 1 - similarity / USUAL_SIMILARITY)
    return 2 * missing_time + dissimilarity + PRIORITY_PER_WARNING * warnings


def is_dissimilar(raters_mean: float, count: int, projects_mean: float) -> bool:
    """Whether a rater's similarity is well below the project's, and by more than chance."""
    chance = 2 * SIMILARITY_DEVIATION / math.sqrt(count)
    return raters_mean < min(DISSIMILAR_SHARE * projects_mean, projects_mean - chance)


def assess_submission(caption: Caption) -> None:
    """Updates the figures for a new or corrected annotation. Call inside its transaction."""
    _store(_assessments(_captions_of(caption.clip_id)))
    _add_to_vocabulary(caption.member_id, caption.words.split())


def assess(clip_ids: Sequence[int]) -> None:
    """Recomputes the clips' assessments. Call in the transaction that has locked the clips.

    Of two people who change one clip at once, the second then sees the first's work.
    """
    captions = Caption.objects.filter(clip__in=clip_ids).order_by("clip")
    by_clip = groupby(captions.values_list(*_COLUMNS, named=True), attrgetter("clip_id"))
    _store(row for _, group in by_clip for row in _assessments(list(group)))


def assess_clips(clips: QuerySet[Clip]) -> None:
    """As `assess` for any number of clips, in short transactions so that raters can save."""
    submitted = Assignment.objects.filter(clip__in=clips, annotation__isnull=False)
    ids = sorted(set(submitted.values_list("clip_id", flat=True)))
    for batch in batched(ids, BATCH):
        with short_transaction():
            locked = Clip.objects.filter(pk__in=batch).order_by("id").select_for_update(no_key=True)
            assess(list(locked.values_list("id", flat=True)))


def recount_vocabularies(members: Iterable[Member]) -> None:
    """Rebuilds the members' `RaterWord` rows. Call after deleting captions."""
    for member in members:
        stored = dict(member.words.values_list("word", "pk"))
        words = _vocabulary_of(member)
        if unused := [pk for word, pk in stored.items() if word not in words]:
            for keys in batched(unused, BATCH):
                with short_transaction():
                    RaterWord.objects.filter(pk__in=keys).delete()
            words = _vocabulary_of(member)  # They may have used one of those again meanwhile.
        for batch in batched(words.difference(member.words.values_list("word", flat=True)), BATCH):
            with short_transaction():
                _add_to_vocabulary(member.pk, batch)


def _vocabulary_of(member: Member) -> set[str]:
    return {word[:LONGEST_WORD] for text in _wordings_by(member) for word in text.split()}


def _wordings_by(member: Member) -> Iterator[str]:
    """All that the rater has submitted, corrected since or not, and none of an admin's edits."""
    captions = member.captions.filter(annotation__isnull=False)
    yield from captions.filter(revisions=None).values_list("words", flat=True)
    for caption in captions.exclude(revisions=None).prefetch_related("revisions"):
        author: int | None = member.pk
        for revision in caption.revisions.all():
            if author == member.pk:
                yield spaced_words(revision.text)
            author = revision.replaced_by_id
        if author == member.pk:
            yield caption.words


@compiled_once
def _captions_of(clip_id: int) -> QuerySet[Caption, Any]:
    return Caption.objects.filter(clip=clip_id).values_list(*_COLUMNS, named=True)


def _store(assessments: Iterable[Assessment]) -> None:
    Assessment.objects.bulk_create(
        assessments, update_conflicts=True, update_fields=_FIGURES, unique_fields=["caption"]
    )


def _assessments(captions: Sequence[Any]) -> Iterator[Assessment]:
    """Yields the assessments of one clip, from the `_COLUMNS` of all its captions."""
    in_events = {c.id: [words_about(event["caption"]) for event in c.events] for c in captions}
    words_of = {c.id: content_words(c.words.split()).union(*in_events[c.id]) for c in captions}
    comparable = [
        caption
        for caption in captions
        if caption.state not in Caption.DISCARDED and caption.origin != Caption.Origin.TRANSLATED
    ]
    for caption in captions:
        if caption.annotation__submitted_at is None:
            continue
        others = [
            words_of[other.id]
            for other in comparable
            if other.id != caption.id and other.language == caption.language
        ]
        word_count = len(caption.words.split())
        mean_similarity = similarity(words_of[caption.id], others)
        kept = (caption.drafted_by and caption.annotation__kept_words) or 0
        typed = max(0, word_count + sum(map(len, in_events[caption.id])) - kept)
        hasty = missing_time(caption.annotation__seconds, caption.clip__duration or 0, typed)
        yield Assessment(
            caption_id=caption.id,
            project_id=caption.project_id,
            member_id=caption.member_id,
            state=caption.state,
            day=timezone.localdate(caption.annotation__submitted_at),
            seconds=max(0, round(caption.annotation__seconds)),
            word_count=word_count,
            similarity=mean_similarity,
            is_hasty=hasty > 0,
            priority=priority(hasty, mean_similarity, len(caption.annotation__warnings)),
        )


def _add_to_vocabulary(member_id: Any, words: Iterable[str]) -> None:
    # In one order, or two submissions by one rater could each wait for a word of the other's.
    distinct = sorted({word[:LONGEST_WORD] for word in words})
    with connection.cursor() as cursor:
        cursor.executemany(
            f"INSERT INTO {RaterWord._meta.db_table} (member_id, word) VALUES (%s, %s) "
            "ON CONFLICT DO NOTHING",
            [(member_id, word) for word in distinct],
        )
