"""Scores systems, the human references, the deaf baseline and shuffle controls, and tests them."""

from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import replace
from itertools import chain, combinations, compress
from statistics import fmean
from typing import Any, NamedTuple

import numpy as np

from earmark.errors import InputError
from earmark.files.recordings import recordings_of
from earmark.metrics import registry as needs
from earmark.metrics.measure import Floats, Options
from earmark.metrics.registry import CROSS_CHECK, HIGHEST, REGISTRY, WORD_METRICS, headline
from earmark.metrics.sentences import (
    EMPTY,
    FEWEST_REFERENCES,
    MOST_REFERENCES,
    References,
    Sentence,
    resized,
)
from earmark.metrics.support import commonest
from earmark.progress import Progress, no_progress
from earmark.scoring import controls as deaf
from earmark.scoring import deaf_by_meaning
from earmark.scoring.partial import AllColumns, ScoresByClip
from earmark.scoring.preparing import prepare
from earmark.scoring.resampling import Resampling, paired_tests
from earmark.scoring.results import (
    DEAF,
    HUMAN,
    Gap,
    Kind,
    Repetition,
    Row,
    ScoringResult,
    is_far_in_length,
    shuffled_key,
    system_key,
)
from earmark.scoring.suite import Scorer
from earmark.text.tokens import is_chinese, is_latin

_NEED_TWO_CLIPS = {name for name, metric in REGISTRY.items() if needs.two_clips in metric.needs}


class _Entry(NamedTuple):
    kind: Kind
    name: str
    captions: Sequence[Sentence]


def compare(
    references: Mapping[str, References],
    systems: Mapping[str, Mapping[str, Sentence]],
    train: Sequence[References] = (),
    options: Options = Options(),  # noqa: B008 (frozen)
    progress: Progress = no_progress,
    given: Mapping[str, ScoresByClip] | None = None,
    sources: Mapping[str, str] | None = None,
) -> ScoringResult:
    """Scores every system on the same clips, with intervals and paired tests.

    `references` and each system are keyed by clip, and a clip that a system skipped scores 0. The
    deaf baseline is chosen from `train` or, without it, from the other clips' references. `given`
    has other tools' scores, by system, and `sources` names each clip's recording.
    """
    fitted = options.fitted_to(each.text for clip in references.values() for each in clip)
    if fitted != options:

        def again(sentences: Iterable[Sentence]) -> list[Sentence]:
            return [Sentence.of(each.text, fitted.tokenizer) for each in sentences]

        references = {clip: again(own) for clip, own in references.items()}
        systems = {
            n: dict(zip(own, again(own.values()), strict=True)) for n, own in systems.items()
        }
        train = [*map(again, train)]
        return compare(references, systems, train, fitted, progress, given, sources)
    usable = usable_references(references, options)
    clips, clip_references = list(usable), list(usable.values())
    found = [*recordings_of((clip, (sources or {}).get(clip, "")) for clip in clips).values()]
    # Pieces of a single recording can only be compared with each other.
    recordings = found if max(found) else list(range(len(clips)))
    train = [non_empty for each in train if (non_empty := _non_empty(each))]

    def deaf_captions(choose: Callable[[Sequence[References]], Sentence]) -> list[Sentence]:
        if train:
            return [choose(train)] * len(clips)
        return deaf.from_other_recordings(clip_references, recordings, choose)

    entries = _entries(clips, systems)
    if train or len(clips) > 1:
        progress("Choosing the deaf baseline", 0, 1)
        captions = deaf_captions(lambda pool: deaf.choose_sentence(pool, options.protocol))
        entries[DEAF] = _Entry("deaf", _commonest_text(captions), captions)
        progress("Choosing the deaf baseline", 1, 1)

    hypotheses = chain(*deaf_by_meaning.sample(train), *(e.captions for e in entries.values()))
    prepared = prepare(clip_references, hypotheses, options, progress, clips)
    scorer = prepared.scorer
    stats, notes = {HUMAN: scorer.human()}, {}
    for done, (key, entry) in enumerate(entries.items(), 1):
        stats[key] = scorer.system(entry.captions)
        if entry.kind == "system":
            notes[key] = scorer.notes(entry.captions)
        progress("Computing the scores", done, len(entries))
    deaf_sentences = dict.fromkeys(scorer.columns, entries[DEAF].name) if DEAF in entries else {}
    if DEAF in entries and (semantic := scorer.semantic):
        captions = deaf_captions(lambda pool: deaf_by_meaning.choose_sentence(pool, semantic))
        own = _only(scorer, ["semantic"]).system(captions)
        stats[DEAF][:, scorer.slices["semantic"]] = own[:, :-1]
        deaf_sentences["semantic"] = _commonest_text(captions)

    system_keys = [*map(system_key, systems)]
    all_columns = AllColumns(scorer, stats, given or {}, system_keys)
    columns, resampling = all_columns.names, all_columns.resampling(recordings)
    every_reference = [each for clip in clip_references for each in clip]

    def row(key: str, entry: _Entry) -> Row:
        count = round(stats[key][:, -1].sum())
        scores = _defined(columns, resampling.score(key)) if count else {}
        if count == 1:  # Under `coco`, the human row can have fewer clips than the others.
            scores = {name: score for name, score in scores.items() if name not in _NEED_TWO_CLIPS}
        intervals = _within_scale(_defined(columns, resampling.interval(key))) if count > 1 else {}
        figures = repetition(entry.captions, () if key == HUMAN else every_reference)
        return Row(key, entry.kind, entry.name, count, scores, intervals, figures)

    rows = [row(HUMAN, _Entry("human", "", every_reference))]
    for key, entry in entries.items():
        rows.append(row(key, entry))
        if entry.kind == "system":
            is_far = is_far_in_length(rows[-1].repetition.length, rows[0].repetition.length)
            rows[-1] = replace(
                rows[-1],
                copies=_copies(entry.captions, clip_references),
                length_control=_length_control(scorer, entry.captions) if is_far else {},
                shortened=_shortened(scorer, entry.captions) if is_far else {},
                commonest=commonest(notes[key]),
                is_in_other_script=_differ_in_script(entry.captions, every_reference),
            )
    gaps = []
    if len(clips) > 1:
        gaps = paired_tests(resampling, columns, system_keys, _with_baselines(systems, options))
        gaps += _cross_checks(scorer, {k: entries[k].captions for k in system_keys}, recordings)
    return ScoringResult(
        protocol=options.protocol,
        tokenizer=options.tokenizer,
        signature=prepared.signature,
        signatures=prepared.signatures | all_columns.given_signatures,
        columns=columns,
        undefined=prepared.undefined,
        clips=clips,
        left_out=len(references) - len(clips),
        references=len(every_reference),
        deaf_sentences=deaf_sentences,
        rows=rows,
        gaps=gaps,
        per_clip=all_columns.per_clip,
        notes=notes,
        recordings=max(found) + 1,
        column_clips=all_columns.clip_counts,
        t_intervals=[*compress(columns, resampling.has_t_interval)],
        t_tests=[*compress(columns, resampling.has_t_test)],
        is_deaf_from_references=not train,
    )


def _entries(
    clips: Sequence[str], systems: Mapping[str, Mapping[str, Sentence]]
) -> dict[str, _Entry]:
    """The systems and their shuffle controls, by the key of their rows."""
    entries = {}
    for name, by_clip in systems.items():
        captions = [by_clip.get(clip, EMPTY) for clip in clips]
        entries[system_key(name)] = _Entry("system", name, captions)
        if len(clips) > 1:
            entries[shuffled_key(name)] = _Entry("shuffled", name, shuffled_between_clips(captions))
    return entries


def _commonest_text(captions: Iterable[Sentence]) -> str:
    return Counter(caption.text for caption in captions).most_common(1)[0][0]


def _with_baselines(systems: Iterable[str], options: Options) -> Iterator[tuple[str, str]]:
    """The rows to test, besides pairs of systems: each system against its controls and people."""
    # Under `coco` the human row has one reference fewer than systems, so a test would be unfair.
    baselines = [DEAF, HUMAN] if options.protocol == "paper" else [DEAF]
    yield from combinations(baselines, 2)
    for name in systems:
        yield from ((system_key(name), other) for other in [shuffled_key(name), *baselines])


def _cross_checks(
    scorer: Scorer, systems: Mapping[str, Sequence[Sentence]], recordings: Sequence[int]
) -> list[Gap]:
    """Tests between systems on CIDEr-D, which the verdict needs even if it was not asked for."""
    if len(systems) < 2 or CROSS_CHECK in scorer.columns or not headline(scorer.columns):
        return []
    cider = Scorer(scorer.references, scorer.protocol, [CROSS_CHECK])
    stats = {key: cider.system(captions) for key, captions in systems.items()}
    return paired_tests(Resampling(stats, cider.to_scores, recordings), cider.columns, [*systems])


def _only(scorer: Scorer, metrics: Iterable[str]) -> Scorer:
    kept = set(metrics) & set(scorer.metrics)
    return Scorer(scorer.references, scorer.protocol, kept, context=scorer.context)


def _length_control(scorer: Scorer, captions: Sequence[Sentence]) -> dict[str, float]:
    """People's n-gram scores, with each of their captions cut or padded to the system's length."""
    own = _only(scorer, WORD_METRICS)
    stats = own.human([len(caption.tokens) for caption in captions])
    return _defined(own.columns, own.to_scores(stats.sum(axis=0))) if stats[:, -1].any() else {}


def _shortened(scorer: Scorer, captions: Sequence[Sentence]) -> dict[str, float]:
    """A system's n-gram scores, with each caption cut to the mean length of its references."""
    own = _only(scorer, WORD_METRICS)
    lengths = (round(fmean(len(each.tokens) for each in clip)) for clip in scorer.references)
    cut = [resized(c, min(n, len(c.tokens))) for c, n in zip(captions, lengths, strict=True)]
    return _defined(own.columns, own.to_scores(own.system(cut).sum(axis=0)))


def _differ_in_script(captions: Sequence[Sentence], references: Sequence[Sentence]) -> bool:
    own, theirs = ([each.text for each in side if each.tokens] for side in (captions, references))
    return bool(own) and any(test(own) != test(theirs) for test in (is_chinese, is_latin))


def _within_scale(intervals: Mapping[str, list[float]]) -> dict[str, list[float]]:
    """Cuts off the ends that a t distribution puts beyond what a metric can give."""
    return {
        column: np.clip(ends, 0, HIGHEST[column]).tolist() if column in HIGHEST else ends
        for column, ends in intervals.items()
    }


def _defined(columns: Sequence[str], values: Floats) -> dict[str, Any]:
    pairs = zip(columns, values, strict=True)
    return {column: value.tolist() for column, value in pairs if not np.isnan(value).any()}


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


def usable_references(
    references: Mapping[str, References], options: Options
) -> dict[str, References]:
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
