"""Scores systems, the human references, the deaf baseline and shuffle controls, and tests them."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import replace
from functools import partial
from itertools import chain, combinations, compress
from operator import attrgetter
from statistics import fmean
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from earmark.files.recordings import recordings_of
from earmark.metrics.measure import Floats, Options, PartialMeasure, partial_means, partial_stats
from earmark.metrics.registry import (
    CROSS_CHECK,
    HIGHEST,
    LABELS,
    METRICS,
    REGISTRY,
    TIMED_METRICS,
    are_all_timed,
    headline,
    without_references,
)
from earmark.metrics.semantic import Semantic
from earmark.metrics.sentences import SILENCE, References, Sentence
from earmark.metrics.support import commonest
from earmark.progress import Progress, no_progress
from earmark.scoring import controls
from earmark.scoring.references import usable_references, without_empty
from earmark.scoring.resampling import Resampling, paired_tests
from earmark.scoring.results import (
    DEAF,
    HUMAN,
    Gap,
    Repetition,
    RowKind,
    ScoreRow,
    ScoringResult,
    is_far_in_length,
    shuffled_key,
    system_key,
    untimed_key,
)
from earmark.scoring.suite import MetricSuite, by_column
from earmark.text.tokens import is_chinese, is_latin

ScoresByClip = Mapping[str, Mapping[str, float]]  # By clip, and then by the column's heading.
PerClip = dict[str, dict[str, list[float | None]]]  # By two names, then in the order of the clips.


_WITH_IDF = {column for each in REGISTRY.values() if each.uses_idf for column in each.columns}


class _Entry(NamedTuple):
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

        def again(sentences: Iterable[Sentence]) -> list[Sentence]:
            return [
                Sentence.of(each.text, fitted.tokenizer, events=each.events) for each in sentences
            ]

        references = {clip: again(own) for clip, own in references.items()}
        systems = {
            n: dict(zip(own, again(own.values()), strict=True)) for n, own in systems.items()
        }
        train = [*map(again, train)]
        return compare(references, systems, train, fitted, progress, given, sources)
    reads_captions = not are_all_timed(options.metrics)
    if needs_references:
        usable = usable_references(references, options.protocol, options.metrics)
    else:
        usable = dict.fromkeys(sorted(references), ())
        options = replace(options, protocol="coco", metrics=without_references(options.metrics))
    clips, clip_references = list(usable), list(usable.values())
    found = [*recordings_of((clip, (sources or {}).get(clip, "")) for clip in clips).values()]
    # Pieces of a single recording can only be compared with each other.
    recordings = found if max(found) else list(range(len(clips)))
    train = [non_empty for each in train if (non_empty := without_empty(each))]

    deaf = partial(
        controls.deaf_captions, train=train, references=clip_references, recordings=recordings
    )
    entries = _entries(clips, systems, shuffle=needs_references or bool(options.metrics))
    if needs_references and reads_captions and (train or len(clips) > 1):
        progress("Choosing the deaf baseline", 0, 1)
        captions = deaf(partial(controls.best_by_bleu, protocol=options.protocol))
        entries[DEAF] = _Entry("deaf", _commonest_text(captions), captions)
        progress("Choosing the deaf baseline", 1, 1)

    hypotheses = chain(*controls.sample_to_embed(train), *(e.captions for e in entries.values()))
    suite = MetricSuite(clip_references, options, hypotheses, progress, clips)
    stats, notes = {HUMAN: suite.human()} if needs_references else {}, {}
    for done, (key, entry) in enumerate(entries.items(), 1):
        stats[key] = suite.system(entry.captions)
        if entry.kind == "system":
            notes[key] = suite.notes(entry.captions)
        progress("Computing the scores", done, len(entries))
    timed_metrics = [name for name in suite.metrics if name in TIMED_METRICS]
    for name in systems if timed_metrics else ():
        entry = entries[untimed_key(name)] = entries[system_key(name)]._replace(kind="untimed")
        stats[untimed_key(name)] = controls.with_times_ignored(entry.captions, suite)
    deaf_sentences = {}
    if DEAF in entries:
        deaf_sentences = {c: entries[DEAF].name for c in suite.columns if c not in timed_metrics}
        for name in timed_metrics:  # A fixed sentence has no times.
            stats[DEAF][:, suite.place_of(name)] = np.nan
    if DEAF in entries and isinstance(semantic := suite.measures.get("semantic"), Semantic):
        captions = deaf(partial(controls.best_by_meaning, semantic=semantic))
        own = suite.only(["semantic"]).system(captions)
        stats[DEAF][:, suite.place_of("semantic")] = own[:, :-1]
        deaf_sentences["semantic"] = _commonest_text(captions)

    system_keys = [*map(system_key, systems)]
    all_columns = _AllColumns(suite, stats, given or {}, system_keys)
    columns, resampling = all_columns.names, all_columns.resampling(recordings)
    every_reference = [each for clip in clip_references for each in clip]

    def row(key: str, entry: _Entry) -> ScoreRow:
        count = round(stats[key][:, -1].sum())
        scores = by_column(columns, resampling.score(key)) if count else {}
        if count == 1:  # Under `coco`, the human row can have fewer clips than the others.
            scores = {column: own for column, own in scores.items() if column not in _WITH_IDF}
        intervals = _within_scale(by_column(columns, resampling.interval(key))) if count > 1 else {}
        figures = _repetition(entry.captions, () if key == HUMAN else every_reference)
        plain = ScoreRow(key, entry.kind, entry.name, count, scores, intervals, figures)
        return _with_checks(plain, entry.captions, suite, notes[key]) if key in notes else plain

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
        recordings=max(found) + 1,
        column_clips=all_columns.clip_counts,
        t_intervals=[*compress(columns, resampling.has_t_interval)],
        t_tests=[*compress(columns, resampling.has_t_test)],
        is_deaf_from_references=not train,
    )


class _AllColumns:
    """The suite's columns and, after them, those that came with the systems' captions.

    Where scores may be missing, a column counts only the clips on which every system that has the
    column has a score, since means over different clips cannot be compared.
    """

    def __init__(
        self,
        suite: MetricSuite,
        stats: Mapping[str, Floats],
        given: Mapping[str, ScoresByClip],
        systems: Sequence[str],
    ) -> None:
        """`stats` are by row, `given` by a system's name, and `systems` are keys of rows."""
        self._suite, self._stats = suite, stats
        from_files = _given_columns(given, suite.clips)
        self._given = sorted(from_files)
        self.names = [*suite.columns, *self._given]
        self.given_signatures = {column: f"{column}|source:file" for column in self._given}
        nothing: list[float | None] = [None] * len(suite.clips)
        self.per_clip: PerClip = {
            key: suite.per_clip(own) | {c: from_files[c].get(key, nothing) for c in self._given}
            for key, own in stats.items()
        }
        self._judged = {
            METRICS[name][0]: suite.place_of(name)
            for name in suite.metrics
            if isinstance(suite.measures[name], PartialMeasure)
        }
        self._common = {
            column: _common_clips([self.per_clip[key][column] for key in systems or stats])
            for column in [*self._judged, *self._given]
        }

    @property
    def clip_counts(self) -> dict[str, int]:
        """For each column that counts only some of the clips, their number."""
        return {column: int(own.sum()) for column, own in self._common.items() if not own.all()}

    def resampling(self, recordings: Sequence[int]) -> Resampling:
        suite, width = self._suite, next(iter(self._stats.values())).shape[1]

        def to_scores(sums: Floats) -> Floats:
            parts = [suite.to_scores(sums[..., :width]), partial_means(sums[..., width:])]
            return np.concatenate(parts, axis=-1)

        counted = np.ones((len(suite.clips), len(self.names)), bool)
        for column, common in self._common.items():
            counted[:, self.names.index(column)] = common
        stats = {key: self._on_common_clips(key) for key in self._stats}
        return Resampling(stats, to_scores, recordings, counted)

    def _on_common_clips(self, key: str) -> Floats:
        def stats_of(column: str) -> Floats:
            return partial_stats(self.per_clip[key][column]) * self._common[column][:, None]

        stats = np.hstack([self._stats[key], *map(stats_of, self._given)])
        for column, place in self._judged.items():
            stats[:, place] = stats_of(column)
        return stats


def _common_clips(rows: Sequence[Sequence[float | None]]) -> NDArray[np.bool_]:
    """Whether each clip has a score in all rows. A row without any score does not count."""
    has_score = ~np.isnan(np.array(rows, float))
    return has_score[has_score.any(axis=1)].all(axis=0) & has_score.any(axis=0)


def _given_columns(systems: Mapping[str, ScoresByClip], clips: Sequence[object]) -> PerClip:
    """The scores in the order of `clips`, by column and row."""
    values: PerClip = defaultdict(dict)
    for name, by_clip in systems.items():
        scores = [by_clip.get(str(clip), {}) for clip in clips]
        for heading in {heading for own in scores for heading in own}:
            values[given_column(heading)][system_key(name)] = [own.get(heading) for own in scores]
    return values


def given_column(heading: str) -> str:
    """The heading, marked if it could be taken for one of Earmark's own columns."""
    is_taken = heading.casefold() in map(str.casefold, [*LABELS, *LABELS.values(), "caption"])
    return f"{heading} (given)" if is_taken else heading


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


def _with_checks(
    row: ScoreRow, captions: Sequence[Sentence], suite: MetricSuite, notes: Mapping[str, list[Any]]
) -> ScoreRow:
    """A system's row, with what could explain its scores: copying, length or another language."""
    references = [each for clip in suite.references for each in clip]
    if not references:
        return row
    is_far = is_far_in_length(row.repetition.length, fmean(len(e.tokens) for e in references))
    clips = zip(captions, suite.references, strict=True)
    is_timed = headline(suite.columns) in TIMED_METRICS
    # The right words at a system's own times are no copy: they may be class labels.
    content = attrgetter("events" if is_timed else "tokens")
    return replace(
        row,
        copies=sum(content(x) in [*filter(None, map(content, own))] for x, own in clips),
        without_events=is_timed * sum(bool(each.tokens and not each.events) for each in captions),
        rightly_empty=[*zip(captions, suite.references, strict=True)].count((SILENCE, [SILENCE])),
        length_control=controls.people_at_length_of(captions, suite) if is_far else {},
        shortened=controls.cut_to_peoples_length(captions, suite) if is_far else {},
        commonest=commonest(notes),
        is_in_other_script=_differ_in_script(captions, references),
    )


def _differ_in_script(captions: Sequence[Sentence], references: Sequence[Sentence]) -> bool:
    own, theirs = ([each.text for each in side if each.tokens] for side in (captions, references))
    return bool(own) and any(test(own) != test(theirs) for test in (is_chinese, is_latin))


def _within_scale(intervals: Mapping[str, list[float]]) -> dict[str, list[float]]:
    """Cuts off the ends that a t distribution puts beyond what a metric can give."""
    return {
        column: np.clip(ends, 0, HIGHEST[column]).tolist() if column in HIGHEST else ends
        for column, ends in intervals.items()
    }


def _repetition(captions: Sequence[Sentence], references: Sequence[Sentence]) -> Repetition:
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
