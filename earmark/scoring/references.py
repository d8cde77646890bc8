"""Chooses which of a label file's captions are references."""

from collections import Counter
from collections.abc import Callable, Collection, Iterable, Mapping
from dataclasses import replace

from earmark.errors import InputError
from earmark.files import Label, LabelFile
from earmark.files.values import usual_code
from earmark.messages import Message
from earmark.metrics.sentences import Sentence
from earmark.splits import training_split
from earmark.text.tokens import tokenize
from earmark.text.typed import known_spelling

Warn = Callable[[Message], object]


def without_generated(file: LabelFile, warn: Warn) -> LabelFile:
    labels = [label for label in file.labels if label.origin != "generated"]
    if count := len(file.labels) - len(labels):
        problem = InputError(
            "Captions in %(name)s that a machine wrote are no references: %(count)s. "
            "To use them all the same, add --with-generated.",
            name=file.name,
            count=count,
        )
        if not labels:
            raise problem
        warn(problem)
    return replace(file, labels=labels)


def without_drafted(
    references: dict[str, list[Label]],
    systems: Mapping[str, Mapping[str, Sentence]],
    insists: bool,
    warn: Warn,
) -> dict[str, list[Label]]:
    """The references written without a draft, if one of the systems drafted any of the others."""
    drafts = [
        (clip, label.draft, label.drafted_by)
        for clip, labels in references.items()
        for label in labels
        if label.drafted_by
    ]
    names = ", ".join(
        name
        for name, own in systems.items()
        if drafts and count_drafted(drafts, [name], {clip: each.text for clip, each in own.items()})
    )
    if not names:
        return references
    if insists:
        warn(Message("Some references began as drafts by %(names)s, and favour it.", names=names))
        return references
    problem = InputError(
        "%(names)s drafted some of the references, so all that began as drafts are left out: "
        "%(count)s. To use them all the same, add --with-drafted.",
        names=names,
        count=len(drafts),
    )
    kept = {clip: [x for x in labels if not x.drafted_by] for clip, labels in references.items()}
    if not any(kept.values()):
        raise problem
    warn(problem)
    return kept


def select_captions(file: LabelFile, split: str, language: str) -> dict[str, list[Label]]:
    """The clips of one split with their captions in one language, if the file names those."""
    splits = _splits_of(file)
    language = usual_code(language)
    if split and (split := known_spelling(split, splits)) not in splits:
        raise InputError(
            "%(name)s has no split %(split)s. Its splits: %(splits)s.",
            name=file.name,
            split=split,
            splits=", ".join(splits) or "–",
        )
    languages = languages_of(file)
    if language not in languages and len(languages) > (0 if language else 1):
        raise InputError(
            "%(name)s has captions in %(languages)s. Choose one of them with --language.",
            name=file.name,
            languages=", ".join(languages),
        )
    if not file.labels:
        raise InputError("%(name)s has no captions.", name=file.name)
    return {
        clip: [label for label in labels if not language or label.language in ("", language)]
        for clip, labels in file.by_clip().items()
        if split in ("", file.clips[clip].split)
    }


def training_split_of(file: LabelFile) -> str:
    splits = _splits_of(file)
    if len(splits) > 1 and not training_split(splits):
        raise InputError(
            "%(name)s has the splits %(splits)s. Choose one of them with --train-split.",
            name=file.name,
            splits=", ".join(splits),
        )
    return training_split(splits)


def languages_of(file: LabelFile) -> list[str]:
    return sorted({label.language for label in file.labels} - {""})


def _splits_of(file: LabelFile) -> list[str]:
    return sorted({clip.split for clip in file.clips.values()} - {""})


def count_drafted(
    drafts: Iterable[tuple[str, str, str]], names: Collection[str], captions: Mapping[str, str]
) -> int:
    """How many references the system with these `names` and `captions` drafted.

    `drafts` has the clip, the draft and its captioner for each reference that began as one. The
    system is that captioner if it has its name or, as a file may be renamed, if most of the
    captioner's drafts are the system's own captions.
    """
    totals: Counter[str] = Counter()
    same: Counter[str] = Counter()
    for clip, draft, drafted_by in drafts:
        totals[drafted_by] += 1
        same[drafted_by] += (
            tokenize(draft, "char") == tokenize(captions.get(clip, ""), "char") != []
        )
    known = {name.casefold() for name in names}
    return sum(
        total
        for name, total in totals.items()
        if name.casefold() in known or 2 * same[name] > total
    )
