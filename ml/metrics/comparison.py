"""Scores systems, the human references, the deaf baseline and shuffle controls, and tests them."""

from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from itertools import chain

import numpy as np

from ml.errors import InputError
from ml.metrics import deaf_by_meaning
from ml.metrics.deaf import choose_sentence
from ml.metrics.options import Options, prepare
from ml.metrics.protocols import FEWEST_REFERENCES, MOST_REFERENCES
from ml.metrics.resampling import Resampling, paired_tests
from ml.metrics.results import (
    DEAF,
    HUMAN,
    Comparison,
    Kind,
    Repetition,
    Row,
    shuffled_key,
    system_key,
)
from ml.metrics.scorer import SEMANTIC
from ml.metrics.sentences import EMPTY, References, Sentence
from ml.progress import Progress, no_progress


def compare(
    references: Mapping[str, References],
    systems: Mapping[str, Mapping[str, Sentence]],
    train: Sequence[References] = (),
    options: Options = Options(),  # noqa: B008 (frozen)
    progress: Progress = no_progress,
) -> Comparison:
    """Scores every system on the same clips, with intervals and paired tests.

    `references` and each system are keyed by clip, and a clip that a system skipped scores 0. The
    deaf baseline is chosen from `train`.
    """
    fitted = options.fitted_to(each.text for clip in references.values() for each in clip)
    if fitted != options:

        def by_char(sentences: Iterable[Sentence]) -> list[Sentence]:
            return [Sentence.of(each.text, fitted.tokenizer) for each in sentences]

        references = {clip: by_char(own) for clip, own in references.items()}
        systems = {
            n: dict(zip(own, by_char(own.values()), strict=True)) for n, own in systems.items()
        }
        return compare(references, systems, [*map(by_char, train)], fitted, progress)
    usable = _usable(references, options)
    clips, clip_references = list(usable), list(usable.values())

    entries: dict[str, tuple[Kind, str, list[Sentence]]] = {}
    for name, by_clip in systems.items():
        captions = [by_clip.get(clip, EMPTY) for clip in clips]
        entries[system_key(name)] = ("system", name, captions)
        if len(clips) > 1:
            entries[shuffled_key(name)] = ("shuffled", name, shuffled_between_clips(captions))
    deaf = None
    if train := [non_empty for each in train if (non_empty := _non_empty(each))]:
        progress("Choosing the deaf baseline", 0, 1)
        deaf = choose_sentence(train, options.protocol)
        entries[DEAF] = ("deaf", deaf.text, [deaf] * len(clips))
        progress("Choosing the deaf baseline", 1, 1)

    sampled = deaf_by_meaning.sample(train)
    hypotheses = chain(*sampled, *(captions for *_, captions in entries.values()))
    prepared = prepare(clip_references, hypotheses, options, progress)
    scorer = prepared.scorer
    stats = {HUMAN: scorer.human()}
    for done, (key, (*_, captions)) in enumerate(entries.items(), 1):
        stats[key] = scorer.system(captions)
        progress("Computing the scores", done, len(entries))
    deaf_sentences = dict.fromkeys(scorer.columns, deaf.text) if deaf else {}
    if deaf and scorer.semantic:
        by_meaning = deaf_by_meaning.choose_sentence(sampled, scorer.semantic)
        stats[DEAF][:, SEMANTIC] = scorer.system([by_meaning] * len(clips))[:, SEMANTIC]
        deaf_sentences["semantic"] = by_meaning.text
    resampling = Resampling(stats, scorer.to_scores)
    gaps = []
    if len(clips) > 1:
        gaps = paired_tests(resampling, list(systems), bool(deaf), options.protocol, scorer.columns)
    every_reference = [each for clip in clip_references for each in clip]

    def row(key: str, kind: Kind, name: str, captions: list[Sentence]) -> Row:
        count = round(stats[key][:, -1].sum())
        scores = dict(zip(scorer.columns, resampling.score(key).tolist(), strict=True))
        if count == 1:  # Under `coco`, the human row can have fewer clips than the others.
            scores.pop("cider_d", None)
        intervals = resampling.interval(key).tolist() if count > 1 else []
        return Row(
            key,
            kind,
            name,
            count,
            scores if count else {},
            dict(zip(scorer.columns, intervals, strict=False)),
            repetition(captions, () if kind == "human" else every_reference),
            _copies(captions, clip_references) if kind == "system" else 0,
        )

    return Comparison(
        protocol=options.protocol,
        tokenizer=options.tokenizer,
        signature=prepared.signature,
        signatures=prepared.signatures,
        columns=scorer.columns,
        undefined=prepared.undefined,
        clips=clips,
        left_out=len(references) - len(clips),
        references=len(every_reference),
        deaf_sentences=deaf_sentences,
        rows=[
            row(HUMAN, "human", "", every_reference),
            *(row(key, *entry) for key, entry in entries.items()),
        ],
        gaps=gaps,
        per_clip={key: scorer.per_clip(rows) for key, rows in stats.items()},
    )


def shuffled_between_clips(captions: Sequence[Sentence]) -> list[Sentence]:
    """The same captions in one seeded random cycle, so that none stays with its own clip."""
    cycle = np.random.default_rng(0).permutation(len(captions))
    source = np.empty_like(cycle)
    source[cycle] = np.roll(cycle, 1)
    return [captions[index] for index in source]


def repetition(captions: Sequence[Sentence], references: Sequence[Sentence] = ()) -> Repetition:
    """Diversity statistics of `captions`, and the overlap of their top words with `references`."""
    own, theirs = _ranked_words(captions), _ranked_words(references)

    def shared(top: int) -> float | None:
        return len(set(own[:top]) & set(theirs[:top])) / len(theirs[:top]) if theirs else None

    return Repetition(
        sentences=len(captions),
        distinct_sentences=len({caption.tokens for caption in captions if caption.tokens}),
        distinct_words=len(own),
        mean_tokens=sum(len(caption.tokens) for caption in captions) / len(captions),
        empty=sum(not caption.tokens for caption in captions),
        top_10_shared=shared(10),
        top_30_shared=shared(30),
    )


def _ranked_words(sentences: Sequence[Sentence]) -> list[str]:
    counts = Counter(token for sentence in sentences for token in sentence.tokens)
    return sorted(counts, key=lambda word: (-counts[word], word))


def _copies(captions: Sequence[Sentence], references: Sequence[References]) -> int:
    """How many captions equal one of their clip's references."""
    pairs = zip(captions, references, strict=True)
    return sum(any(caption.tokens == each.tokens for each in own) for caption, own in pairs)


def _non_empty(references: References) -> list[Sentence]:
    if len(references) > MOST_REFERENCES:
        raise InputError(
            "A clip has %(count)s captions, and at most %(limit)s can serve as its references.",
            count=len(references),
            limit=MOST_REFERENCES,
        )
    return [reference for reference in references if reference.tokens]


def _usable(references: Mapping[str, References], options: Options) -> dict[str, References]:
    """The clips with enough references, sorted so that the input's order cannot affect results."""
    non_empty = {clip: _non_empty(references[clip]) for clip in sorted(references)}
    if not any(non_empty.values()):
        raise InputError("There are no reference captions to score against.")
    fewest = FEWEST_REFERENCES[options.protocol]
    if not any(len(each) >= fewest for each in non_empty.values()):
        raise InputError(
            "No clip has two reference captions, and the paper's protocol leaves one out in turn. "
            "The coco protocol works with one."
        )
    return {clip: each for clip, each in non_empty.items() if len(each) >= fewest}
