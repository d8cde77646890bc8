"""The part of a project's data that a page, a request or a command asks about."""

import functools
from collections.abc import Iterable
from dataclasses import dataclass

from annotation.corpus import Corpus
from annotation.description.fingerprints import fingerprint
from annotation.description.merges import merge_table
from annotation.description.statistics import Description, describe
from annotation.description.tags import Tagger
from annotation.sources import read_corpus, snapshots_of
from ml.errors import InputError
from ml.tokens import Tokenizer
from projects.models import Project
from projects.spelling import known_spelling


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
        return Tagger(question, merge_table(self.project, self.language).get(question))

    def describe(self, questions: Iterable[str] | None = None) -> Description:
        """With the tags of `questions`, or else of all the project's."""
        if questions is None:
            questions = self.project.questions.values_list("key", flat=True)
        return _described(self, tuple(questions), fingerprint(self.project))


@functools.lru_cache(maxsize=4)
def _described(selection: Selection, questions: tuple[str, ...], _fingerprint: int) -> Description:
    return describe(
        read_corpus(selection.project, selection.snapshot).where(scene=selection.scene),
        selection.language,
        tokenizer=selection.tokenizer,
        questions=questions,
        merges=merge_table(selection.project, selection.language),
        split=selection.split,
    )


def select(
    project: Project,
    *,
    language: str = "",
    snapshot: int | None = None,
    scene: str = "",
    split: str = "",
    tokenizer: Tokenizer = "word",
) -> Selection:
    """What is left empty means the project's language, the current data, and every clip."""
    if language and language not in (names := languages_of(project)):
        raise InputError(
            "There are no captions in %(name)s. The languages are: %(names)s.",
            name=language,
            names=", ".join(names),
        )
    if scene and (scene := known_spelling(scene, names := scenes_of(project))) not in names:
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
    """The project's own comes first. Like the splits, they include those only a snapshot has."""
    current = project.captions.values_list("language", flat=True).distinct()
    frozen = snapshots_of(project).values_list("languages", flat=True)
    return [project.language, *sorted(set(current).union(*frozen) - {project.language})]


def splits_of(project: Project) -> list[str]:
    current = project.clips.values_list("split", flat=True).distinct()
    frozen = snapshots_of(project).values_list("splits", flat=True)
    return sorted(set(current).union(*frozen) - {""})


def scenes_of(project: Project) -> list[str]:
    return list(project.scenes.values_list("name", flat=True))
