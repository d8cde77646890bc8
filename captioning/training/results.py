"""Runs with their scores and sample captions, arranged for the pages."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from itertools import groupby
from typing import Any

from django.utils.translation import gettext as _

from captioning.models import SystemCaption
from captioning.models.runs import Run
from captioning.standings import Standing, standing_of
from ml.metrics.names import LABELS
from projects.models import Job


@dataclass(frozen=True)
class ScoreRow:
    label: str
    values: Sequence[float | None]
    run: Run | None = None
    job: Job | None = None  # The training or scoring that the values are waiting for.


@dataclass(frozen=True)
class ScoreTable:
    """Runs that were scored on the same clips, between people and the deaf baseline."""

    run: Run  # Any of them.
    columns: Sequence[str]
    rows: Sequence[ScoreRow]
    url: str


def score_tables(runs: Iterable[Run]) -> list[ScoreTable]:
    def clips(run: Run) -> tuple[str, int, str]:
        return run.language, run.snapshot_id or 0, run.dev_split

    return [_score_table(list(same)) for _key, same in groupby(sorted(runs, key=clips), clips)]


def is_settled(run: Run) -> bool:
    """Whether both training and scoring are over."""
    job = _awaited(run, standing_of(run.system))
    return job is None or job.is_finished


def samples_over_time(run: Run) -> list[dict[str, Any]]:
    """Each sample clip with its `captions`, latest first, for the epochs at which they changed."""
    last = run.provenance["epoch_kept"] if run.provenance else run.epochs
    history = run.history.filter(number__lte=last)
    samples = []
    for place, sample in enumerate(run.samples):
        said = [
            (epoch.number, epoch.captions[place]) for epoch in history if epoch.captions[place:]
        ]
        changes = [next(same) for _text, same in groupby(said, key=lambda pair: pair[1])]
        samples.append({**sample, "captions": changes[::-1]})
    return samples


def samples_side_by_side(runs: Sequence[Run]) -> list[dict[str, Any]]:
    """The first run's sample clips, with what each run's finished model says of them."""
    samples: list[dict[str, Any]] = next(
        (run.samples for run in runs if run.samples and run.system_id), []
    )
    rows = SystemCaption.objects.filter(
        system__run__in=runs, clip__in=[sample["clip"] for sample in samples]
    )
    said = {(row.system_id, row.clip_id): row.text for row in rows}
    return [
        {**sample, "captions": [said.get((run.system_id or 0, sample["clip"])) for run in runs]}
        for sample in samples
    ]


def _awaited(run: Run, standing: Standing | None) -> Job | None:
    if run.job and run.job.state != Job.State.DONE:
        return run.job
    return standing.job if standing else None


def _score_table(runs: Sequence[Run]) -> ScoreTable:
    standings = [standing_of(run.system) for run in runs]
    scored = [standing for standing in standings if standing and standing.scores]
    columns = [c for c in LABELS if any(c in s.scores for s in scored)] or list(LABELS)[:4]

    def values(scores: Mapping[str, float]) -> list[float | None]:
        return [scores.get(column) for column in columns]

    rows = [
        ScoreRow(
            run.name, values(standing.scores if standing else {}), run, _awaited(run, standing)
        )
        for run, standing in zip(runs, standings, strict=True)
    ]
    if scored and scored[0].human:
        rows.insert(0, ScoreRow(_("Human"), values(scored[0].human)))
    if scored and scored[0].deaf:
        rows.append(ScoreRow(_("Deaf baseline"), values(scored[0].deaf)))
    return ScoreTable(runs[0], [LABELS[c] for c in columns], rows, scored[0].url if scored else "")
