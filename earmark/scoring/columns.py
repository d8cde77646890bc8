"""Joins the metrics' columns with the scores that came in the systems' files."""

from collections import defaultdict
from collections.abc import Mapping, Sequence

import numpy as np
from numpy.typing import NDArray

from earmark.metrics.measure import Floats, PartialMeasure, partial_means, partial_stats
from earmark.metrics.registry import (
    LABELS,
    METRICS,
)
from earmark.scoring.resampling import Resampling
from earmark.scoring.results import (
    system_key,
)
from earmark.scoring.suite import MetricSuite

ScoresByClip = Mapping[str, Mapping[str, float]]  # By clip, and then by the column's heading.
PerClip = dict[str, dict[str, list[float | None]]]  # By two names, then in the order of the clips.


class AllColumns:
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
