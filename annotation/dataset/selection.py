"""The part of a project's data that a page, a request or a command asks about."""

import functools
from collections.abc import Collection, Iterable, Iterator
from dataclasses import dataclass
from typing import Any

from django.db.models import TextField
from django.db.models.functions import Cast

from annotation.corpus import ClipRecord, Corpus
from annotation.corpus_queries import (
    find_snapshot,
    read_corpus,
    snapshots_of,
    stream_answers,
    stream_clips,
)
from annotation.dataset.merges import merge_table
from annotation.dataset.statistics import Description, describe
from annotation.dataset.tags import Merges, Tagger
from earmark.errors import InputError
from earmark.progress import Progress, no_progress
from earmark.text.tokens import Tokenizer
from earmark.text.user_input import known_spelling
from projects.models import Project


@dataclass(frozen=True)
class Selection:
    project: Project
    language: str
    snapshot: int | None
    scene: str
    split: str
    tokenizer: Tokenizer

    def corpus(self) -> Corpus:
        return read_corpus(self.project, self.snapshot).where(split=self.split, scene=self.scene)

    def tagger(self, question: str) -> Tagger:
        return Tagger(question, self._merges().get(question))

    def answers(self, question: str) -> Iterator[tuple[int, str]]:
        """Each answer to the question, after the id of its clip."""
        if self.snapshot is None:
            parts = {"split": self.split, "scene__name": self.scene}
            clips = self.project.clips.filter(**{k: name for k, name in parts.items() if name})
            return stream_answers(self.project, self.language, question, clips)
        return (
            (clip.id, answer)
            for clip in self._frozen.clips
            for caption in clip.captions_in(self.language)
            if (answer := caption.answers.get(question))
        )

    def only(self, ids: Collection[int]) -> Corpus:
        """Those of its clips that have these ids."""
        if self.snapshot is None:
            return Corpus(stream_clips(self.project, among=self.project.clips.filter(pk__in=ids)))
        return Corpus(clip for clip in self._frozen.clips if clip.id in ids)

    def describe(self, questions: Iterable[str] | None = None) -> Description:
        """Statistics with the tags of `questions`, by default all. The last few are cached."""
        return _cached_description(self, self._keys(questions), _cache_key(self.project))

    def compute(
        self, questions: Iterable[str] | None = None, progress: Progress = no_progress
    ) -> Description:
        """As `describe`, without the cache."""
        return describe(
            self._clips(progress),
            self.language,
            tokenizer=self.tokenizer,
            questions=self._keys(questions),
            merges=self._merges(),
            split=self.split,
            is_timed=self.project.is_timed,
        )

    @functools.cached_property
    def _frozen(self) -> Corpus:
        return self.corpus()

    def _merges(self) -> Merges:
        """A snapshot keeps the merges of when it was taken."""
        if self.snapshot is None:
            return merge_table(self.project, self.language)
        snapshot: Any = find_snapshot(self.project, self.snapshot)
        return snapshot.tag_merges.get(self.language, {})

    def _keys(self, questions: Iterable[str] | None) -> tuple[str, ...]:
        every = self.project.questions.values_list("key", flat=True)
        return tuple(every if questions is None else questions)

    def _clips(self, progress: Progress) -> Iterator[ClipRecord]:
        total = self.project.clips.count()
        for done, clip in enumerate(stream_clips(self.project, self.snapshot)):
            progress("Counting words and tags", done, total)
            if self.scene in ("", clip.scene):
                yield clip


def _cache_key(project: Project) -> int:
    """A hash of the data itself: far faster than describing it, and no writer has to update it."""
    undecoded = [Cast(column, TextField()) for column in ("answers", "given_tokens", "events")]
    columns = ("clip", "state", "language", "origin", "text", "provenance__original_digest")
    tables = [
        project.captions.values_list(*columns, *undecoded),
        project.clips.values_list("id", "state", "split", "scene__name", "duration"),
        project.tag_merges.values_list("language", "question", "tag", "into"),
        snapshots_of(project).values_list("pk", "number", "digest"),
    ]
    hashes = (hash(row) for rows in tables for row in rows.order_by("id").iterator(5000))
    return hash((project.is_timed, *hashes))


@functools.lru_cache(maxsize=4)
def _cached_description(selection: Selection, questions: tuple[str, ...], _key: int) -> Description:
    return selection.compute(questions)


def select(
    project: Project,
    *,
    language: str = "",
    snapshot: int | None = None,
    scene: str = "",
    split: str = "",
    tokenizer: Tokenizer = "word",
) -> Selection:
    """A validated `Selection`. By default: the project's language, current data and all clips."""
    if language and language not in (names := languages_of(project)):
        raise InputError(
            "There are no captions in %(name)s. The languages are: %(names)s.",
            name=language,
            names=", ".join(names),
        )
    if scene and (scene := known_spelling(scene, names := project.scene_names)) not in names:
        raise InputError(
            "There is no scene %(name)s. The scenes are: %(names)s.",
            name=scene,
            names=", ".join(names) or "–",
        )
    if split and (split := known_spelling(split, names := splits_of(project))) not in names:
        raise InputError(
            "There is no split %(name)s. The splits are: %(names)s.",
            name=split,
            names=", ".join(names) or "–",
        )
    return Selection(project, language or project.language, snapshot, scene, split, tokenizer)


def languages_of(project: Project) -> list[str]:
    """The languages of current captions and of snapshots, the project's own first."""
    current = project.captions.values_list("language", flat=True).distinct()
    frozen = snapshots_of(project).values_list("languages", flat=True)
    return [project.language, *sorted(set(current).union(*frozen) - {project.language})]


def splits_of(project: Project) -> list[str]:
    current = project.clips.values_list("split", flat=True).distinct()
    frozen = snapshots_of(project).values_list("splits", flat=True)
    return sorted(set(current).union(*frozen) - {""})
