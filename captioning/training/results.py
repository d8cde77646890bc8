"""Runs with their scores and sample captions, arranged for the pages."""

from collections.abc import Iterable, Mapping, Sequence
from itertools import cycle, groupby
from typing import Any, NamedTuple

from django.utils.translation import gettext as _

from captioning.models import Run, SystemCaption
from captioning.systems import ScoreSummary, scores_of
from earmark.charts import PALETTE, Curve, curves
from earmark.metrics.registry import LABELS
from earmark.tables import Link, Table
from projects.languages import language_name
from projects.models import Job


class RunScores(NamedTuple):
    """Runs that were scored on the same clips, with the references' and deaf rows."""

    table: Table
    url: str  # Of their leaderboard.
    waiting: list[tuple[Run, Job]]  # The training or scoring that a run's scores wait for.


def score_tables(runs: Iterable[Run]) -> list[RunScores]:
    def clips(run: Run) -> tuple[str, int, str]:
        return run.language, run.snapshot_id or 0, run.dev_split

    return [_score_table(list(same)) for _key, same in groupby(sorted(runs, key=clips), clips)]


def is_finished(run: Run) -> bool:
    """Whether both training and scoring are over."""
    job = _pending_job(run, scores_of(run.system))
    return job is None or job.is_finished


def loss_curves(runs: Sequence[Run]) -> str:
    """An SVG, or "" before the first epoch. Held-out losses are dashed."""
    started = [(run, history) for run in runs if (history := list(run.history.all()))]
    is_alone, lines, marks = len(runs) == 1, [], {}
    for (run, history), colour in zip(started, cycle(PALETTE), strict=False):
        label = _("Training clips") if is_alone else f"{run} · {run.name}"
        lines.append(Curve(label, {epoch.number: epoch.loss for epoch in history}, colour))
        if held_out := {e.number: e.held_out_loss for e in history if e.held_out_loss is not None}:
            label, colour = (_("Held-out clips"), PALETTE[1]) if is_alone else ("", colour)
            lines.append(Curve(label, held_out, colour, is_dashed=True))
        if is_alone and run.provenance:
            marks[_("Epoch kept")] = run.provenance["epoch_kept"]
    last = max(run.epochs for run in runs)
    return curves(lines, _("Epoch"), _("Loss per word"), last, marks) if lines else ""


def samples_over_time(run: Run) -> list[dict[str, Any]]:
    """Each sample clip with its `captions`, latest first, for the epochs at which they changed."""
    last = run.provenance["epoch_kept"] if run.provenance else run.epochs
    history = run.history.filter(number__lte=last)
    samples = []
    for index, sample in enumerate(run.samples):
        generated = [
            (epoch.number, epoch.captions[index]) for epoch in history if epoch.captions[index:]
        ]
        changes = [next(same) for _text, same in groupby(generated, key=lambda pair: pair[1])]
        samples.append({**sample, "captions": changes[::-1]})
    return samples


def samples_side_by_side(runs: Sequence[Run]) -> list[dict[str, Any]]:
    """The first run's sample clips, each with the caption of every run's finished model."""
    samples: list[dict[str, Any]] = next(
        (run.samples for run in runs if run.samples and run.system_id), []
    )
    rows = SystemCaption.objects.filter(
        system__run__in=runs, clip__in=[sample["clip"] for sample in samples]
    )
    generated = {(row.system_id, row.clip_id): row.text for row in rows}
    return [
        {
            **sample,
            "captions": [generated.get((run.system_id or 0, sample["clip"])) for run in runs],
        }
        for sample in samples
    ]


def _pending_job(run: Run, result: ScoreSummary | None) -> Job | None:
    if run.job and run.job.state != Job.State.DONE:
        return run.job
    return result.job if result else None


def _score_table(runs: Sequence[Run]) -> RunScores:
    results = [scores_of(run.system) for run in runs]
    scored = [result for result in results if result and result.scores]
    columns = [c for c in LABELS if any(c in s.scores for s in scored)] or list(LABELS)[:4]

    rows: list[tuple[str, Mapping[str, float]]] = [
        (Link(f"{run} · {run.name}", run.get_absolute_url()), result.scores if result else {})
        for run, result in zip(runs, results, strict=True)
    ]
    if scored and scored[0].references:
        rows.insert(0, (scored[0].references_name, scored[0].references))
    if scored and scored[0].deaf:
        rows.append((_("Deaf baseline"), scored[0].deaf))
    parts = [language_name(runs[0].language), runs[0].dev_split, runs[0].snapshot]
    table = Table(
        "runs",
        " · ".join(str(part) for part in parts if part),
        [_("System"), *(_(LABELS[column]) for column in columns)],
        [[label, *map(scores.get, columns)] for label, scores in rows],
    )
    jobs = zip(runs, map(_pending_job, runs, results), strict=True)
    return RunScores(table, scored[0].url if scored else "", [(r, job) for r, job in jobs if job])
