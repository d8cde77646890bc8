"""Scores systems, the human references, the deaf baseline and shuffle controls, and tests them."""

from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import replace
from functools import partial
from itertools import chain, combinations, compress
from typing import NamedTuple

import numpy as np

from earmark.files.recordings import recordings_of
from earmark.metrics.measure import Floats, Options
from earmark.metrics.registry import (
    CROSS_CHECK,
    HIGHEST,
    REGISTRY,
    TIMED_METRICS,
    are_all_timed,
    headline,
    without_references,
)
from earmark.metrics.semantic import Semantic
from earmark.metrics.sentences import References, Sentence
from earmark.progress import Progress, no_progress
from earmark.scoring import controls
from earmark.scoring.columns import AllColumns, ScoresByClip
from earmark.scoring.diagnostics import repetition_of, with_diagnostics
from earmark.scoring.references import usable_references, without_empty
from earmark.scoring.resampling import Resampling, paired_tests
from earmark.scoring.results import (
    DEAF,
    HUMAN,
    Gap,
    RowKind,
    ScoreRow,
    ScoringResult,
    shuffled_key,
    system_key,
    untimed_key,
)
from earmark.scoring.suite import MetricSuite, by_column
from earmark.text.tokens import Tokenizer

_WITH_IDF = {column for each in REGISTRY.values() if each.uses_idf for column in each.columns}


class _Entry(NamedTuple):
    """The captions of one row, in the order of the clips."""

    kind: RowKind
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
    needs_references: bool = True,
) -> ScoringResult:
    """Scores every system on the same clips, with intervals and paired tests.

    `references` and each system are keyed by clip, and a clip that a system skipped scores 0. The
    deaf baseline is chosen from `train` or, without it, from the other clips' references. `given`
    has other tools' scores, by system, and `sources` names each clip's recording.

    Without `needs_references`, the clips have none. There is then no human row and no deaf
    baseline, and only the metrics that read no references are computed.
    """
    fitted = options.with_usable_tokenizer(
        each.text for clip in references.values() for each in clip
    )
    if fitted != options:
        options, again = fitted, partial(_tokenized_again, tokenizer=fitted.tokenizer)
        references = {clip: again(own) for clip, own in references.items()}
        systems = {
            n: dict(zip(own, again(own.values()), strict=True)) for n, own in systems.items()
        }
        train = [*map(again, train)]
    if needs_references:
        usable = usable_references(references, options.protocol, options.metrics)
    else:
        usable = dict.fromkeys(sorted(references), ())
        options = replace(options, protocol="coco", metrics=without_references(options.metrics))
    clips, clip_references = list(usable), list(usable.values())
    numbers = [*recordings_of((clip, (sources or {}).get(clip, "")) for clip in clips).values()]
    # Pieces of a single recording can only be compared with each other.
    recordings = numbers if max(numbers) else list(range(len(clips)))
    train = [non_empty for each in train if (non_empty := without_empty(each))]

    deaf = partial(
        controls.deaf_captions, train=train, references=clip_references, recordings=recordings
    )
    entries = _entries(clips, systems, shuffle=needs_references or bool(options.metrics))
    if needs_references and not are_all_timed(options.metrics) and (train or len(clips) > 1):
        progress("Choosing the deaf baseline", 0, 1)
        captions = deaf(partial(controls.best_by_bleu, protocol=options.protocol))
        entries[DEAF] = _Entry("deaf", _commonest_text(captions), captions)
        progress("Choosing the deaf baseline", 1, 1)

    hypotheses = chain(*controls.sample_to_embed(train), *(e.captions for e in entries.values()))
    suite = MetricSuite(clip_references, options, hypotheses, progress, clips)
    stats = {HUMAN: suite.human()} if needs_references else {}
    notes = {}
    for done, (key, entry) in enumerate(entries.items(), 1):
        stats[key] = suite.system(entry.captions)
        if entry.kind == "system":
            notes[key] = suite.notes(entry.captions)
        progress("Computing the scores", done, len(entries))
    if any(name in TIMED_METRICS for name in suite.metrics):
        for name in systems:
            entry = entries[untimed_key(name)] = entries[system_key(name)]._replace(kind="untimed")
            stats[untimed_key(name)] = controls.with_times_ignored(entry.captions, suite)
    deaf_sentences = {}
    if DEAF in entries:
        deaf_sentences = _adjust_deaf_row(stats[DEAF], entries[DEAF].name, suite, deaf)

    system_keys = [*map(system_key, systems)]
    all_columns = AllColumns(suite, stats, given or {}, system_keys)
    columns, resampling = all_columns.names, all_columns.resampling(recordings)
    every_reference = [each for clip in clip_references for each in clip]

    def row(key: str, entry: _Entry) -> ScoreRow:
        count = round(stats[key][:, -1].sum())
        scores = by_column(columns, resampling.score(key)) if count else {}
        if count == 1:  # Under `coco`, the human row can have fewer clips than the others.
            scores = {column: own for column, own in scores.items() if column not in _WITH_IDF}
        intervals = _within_scale(by_column(columns, resampling.interval(key))) if count > 1 else {}
        figures = repetition_of(entry.captions, () if key == HUMAN else every_reference)
        plain = ScoreRow(key, entry.kind, entry.name, count, scores, intervals, figures)
        return with_diagnostics(plain, entry.captions, suite, notes[key]) if key in notes else plain

    every_entry = {HUMAN: _Entry("human", "", every_reference), **entries}
    rows = [row(key, every_entry[key]) for key in stats]
    gaps = []
    if len(clips) > 1:
        others = [pair for pair in _with_baselines(systems, options) if stats.keys() >= set(pair)]
        gaps = paired_tests(resampling, columns, system_keys, others)
        gaps += _cross_checks(suite, {k: entries[k].captions for k in system_keys}, recordings)
    return ScoringResult(
        protocol=options.protocol,
        tokenizer=options.tokenizer,
        signature=suite.signature,
        signatures=suite.signatures | all_columns.given_signatures,
        columns=columns,
        undefined=suite.undefined,
        clips=clips,
        left_out=len(references) - len(clips),
        references=len(every_reference),
        deaf_sentences=deaf_sentences,
        rows=rows,
        gaps=gaps,
        per_clip=all_columns.per_clip,
        notes=notes,
        recordings=max(numbers) + 1,
        column_clips=all_columns.clip_counts,
        t_intervals=[*compress(columns, resampling.has_t_interval)],
        t_tests=[*compress(columns, resampling.has_t_test)],
        is_deaf_from_references=not train,
    )


def _tokenized_again(sentences: Iterable[Sentence], tokenizer: Tokenizer) -> list[Sentence]:
    return [Sentence.of(each.text, tokenizer, events=each.events) for each in sentences]


def _adjust_deaf_row(
    stats: Floats, sentence: str, suite: MetricSuite, choose: Callable[..., Sequence[Sentence]]
) -> dict[str, str]:
    """Changes `stats` where the sentence that BLEU chose will not do. Returns each column's.

    A fixed sentence has no times, so it gets no timed scores, and `semantic` chooses its own.
    """
    timed = [name for name in suite.metrics if name in TIMED_METRICS]
    for name in timed:
        stats[:, suite.place_of(name)] = np.nan
    sentences = {column: sentence for column in suite.columns if column not in timed}
    if isinstance(semantic := suite.measures.get("semantic"), Semantic):
        captions = choose(partial(controls.best_by_meaning, semantic=semantic))
        stats[:, suite.place_of("semantic")] = suite.only(["semantic"]).system(captions)[:, :-1]
        sentences["semantic"] = _commonest_text(captions)
    return sentences


def _entries(
    clips: Sequence[str], systems: Mapping[str, Mapping[str, Sentence]], shuffle: bool
) -> dict[str, _Entry]:
    """The systems and their shuffle controls, by the key of their rows."""
    entries = {}
    for name, by_clip in systems.items():
        captions = [by_clip.get(clip, Sentence("", ())) for clip in clips]
        entries[system_key(name)] = _Entry("system", name, captions)
        if shuffle and len(clips) > 1:
            shuffled = controls.shuffled_between_clips(captions)
            entries[shuffled_key(name)] = _Entry("shuffled", name, shuffled)
    return entries


def _commonest_text(captions: Iterable[Sentence]) -> str:
    return Counter(caption.text for caption in captions).most_common(1)[0][0]


def _with_baselines(systems: Iterable[str], options: Options) -> Iterator[tuple[str, str]]:
    """The rows to test, besides pairs of systems: each system against its controls and people."""
    # Under `coco` the human row has one reference fewer than systems, so a test would be unfair.
    baselines = [DEAF, HUMAN] if options.protocol == "paper" else [DEAF]
    yield from combinations(baselines, 2)
    for name in systems:
        others = [shuffled_key(name), untimed_key(name), *baselines]
        yield from ((system_key(name), other) for other in others)


def _cross_checks(
    suite: MetricSuite, systems: Mapping[str, Sequence[Sentence]], recordings: Sequence[int]
) -> list[Gap]:
    """Tests between systems on CIDEr-D, which the verdict needs even if it was not asked for."""
    ranks_captions = headline(suite.columns) not in ("", *TIMED_METRICS)
    if len(systems) < 2 or CROSS_CHECK in suite.options.metrics or not ranks_captions:
        return []
    cider = MetricSuite(suite.references, replace(suite.options, metrics=[CROSS_CHECK]))
    stats = {key: cider.system(captions) for key, captions in systems.items()}
    return paired_tests(Resampling(stats, cider.to_scores, recordings), cider.columns, [*systems])


def _within_scale(intervals: Mapping[str, list[float]]) -> dict[str, list[float]]:
    """Cuts off the ends that a t distribution puts beyond what a metric can give."""
    return {
        column: np.clip(ends, 0, HIGHEST[column]).tolist() if column in HIGHEST else ends
        for column, ends in intervals.items()
    }
