"""Chooses which captions serve as references."""

from collections import Counter
from collections.abc import Callable, Collection, Iterable, Mapping
from dataclasses import replace

from earmark.errors import InputError
from earmark.files.label_rows import Label, LabelFile
from earmark.files.values import usual_code
from earmark.messages import Message
from earmark.metrics.registry import are_all_timed
from earmark.metrics.sentences import (
    FEWEST_REFERENCES,
    MOST_REFERENCES,
    SILENCE,
    Protocol,
    References,
    Sentence,
)
from earmark.splits import training_split
from earmark.text.tokens import Tokenizer, tokenize
from earmark.text.user_input import known_spelling

Warn = Callable[[Message], object]


def as_references(file: LabelFile, warn: Warn, with_generated: bool = False) -> LabelFile:
    """Warns of the rows that were skipped, and leaves out the captions that a machine wrote."""
    for _, skipped in file.problems:
        warn(skipped)
    if with_generated:
        return file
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
    languages = _languages_of(file)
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


def tokenized(clips: Mapping[str, list[Label]], tokenizer: Tokenizer) -> dict[str, list[Sentence]]:
    return {
        clip: [
            Sentence.of(label.caption, tokenizer, label.tokens, label.events) for label in labels
        ]
        for clip, labels in clips.items()
    }


def with_silence(clips: dict[str, list[Sentence]], file: LabelFile) -> dict[str, list[Sentence]]:
    """Gives the clips that have no events a reference, so that false alarms in them count."""
    return {clip: own or [SILENCE] * file.clips[clip].is_silent for clip, own in clips.items()}


def usable_references(
    references: Mapping[str, References], protocol: Protocol, metrics: Collection[str]
) -> dict[str, References]:
    """The clips with enough references, sorted so that the input's order cannot affect results."""
    non_empty = {clip: without_empty(references[clip]) for clip in sorted(references)}
    if are_all_timed(metrics) and any(each.events for own in references.values() for each in own):
        non_empty = {clip: [x for x in references[clip] if x.is_timed] for clip in non_empty}
    if not any(non_empty.values()):
        raise InputError("There are no reference captions to score against.")
    fewest = FEWEST_REFERENCES[protocol]
    if not any(len(each) >= fewest for each in non_empty.values()):
        raise InputError(
            "No clip has two reference captions, and the paper's protocol leaves one out in turn. "
            "The coco protocol works with one."
        )
    return {clip: each for clip, each in non_empty.items() if len(each) >= fewest}


def without_empty(references: References) -> list[Sentence]:
    if len(references) > MOST_REFERENCES:
        raise InputError(
            "A clip has %(count)s captions, and at most %(limit)s can serve as its references.",
            count=len(references),
            limit=MOST_REFERENCES,
        )
    return [reference for reference in references if reference.tokens]


def training_captions(
    file: LabelFile, split: str, language: str, scored: Iterable[str], warn: Warn
) -> dict[str, list[Label]]:
    """The captions to choose the deaf baseline from. Warns if they have `scored` clips."""
    splits = _splits_of(file)
    split = split or training_split(splits)
    if len(splits) > 1 and not split:
        raise InputError(
            "%(name)s has the splits %(splits)s. Choose one of them with --train-split.",
            name=file.name,
            splits=", ".join(splits),
        )
    chosen = select_captions(file, split, language)
    if seen := len(chosen.keys() & scored):
        warn(
            Message(
                "%(name)s names %(count)s of the scored clips, which may flatter the deaf "
                "baseline.",
                name=file.name,
                count=seen,
            )
        )
    return chosen


def language_of(file: LabelFile, chosen: str) -> str:
    """The code of the chosen language or else of the file's; empty if neither is known."""
    return usual_code(chosen) or min(_languages_of(file), default="")


def _languages_of(file: LabelFile) -> list[str]:
    return sorted({label.language for label in file.labels} - {""})


def _splits_of(file: LabelFile) -> list[str]:
    return sorted({clip.split for clip in file.clips.values()} - {""})
