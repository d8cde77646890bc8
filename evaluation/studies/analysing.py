"""The analysis job: people's ratings, and how the automatic metrics correlate with them."""

from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from statistics import fmean
from typing import Any

from django.utils import timezone

from evaluation.models import Item, Sheet, Study
from evaluation.studies.progress import sheets_in_use
from evaluation.studies.records import Records, Row
from ml.errors import InputError
from ml.metrics import captions
from ml.metrics.names import WORD_METRICS, default_metrics
from ml.metrics.options import Options
from ml.metrics.protocols import leave_one_out
from ml.progress import Progress
from ml.statistics.analysis import analyse
from ml.statistics.correlation import ScoredCaption, correlate_with_humans
from ml.statistics.ratings import HUMAN, Rating, without_evaluators
from projects.models import Job

FORMAT = 1


def analyse_study(job: Job, progress: Progress) -> dict[str, int]:
    study = job.project.studies.filter(pk=job.arguments["study"]).defer("analysis").first()
    if study is None:
        raise InputError("The study has been deleted.")
    update_analysis(study, progress)
    if study.analysis is None:
        raise InputError("No sheet has been submitted yet, so there is nothing to analyse.")
    return {"study": study.pk}


def update_analysis(study: Study, progress: Progress) -> None:
    """Computes and stores the analysis of the ratings that count, or None if there are none."""
    progress("Comparing the systems", 0, 0)
    read_at = timezone.now()
    newest = Study.objects.filter(pk=study.pk).exclude(analysed_at__gt=read_at)
    records = Records(study)
    rows = list(records.rows())
    study.analysis, study.analysed_at = _analysis(records, rows) if rows else None, read_at
    # Stored first, since the metrics may have to download a model, and may fail.
    newest.update(analysis=study.analysis, analysed_at=read_at)
    if study.analysis:
        progress("Comparing metrics with people", 0, 0)
        study.analysis["metrics"] = correlate_metrics(records, rows, progress)
        newest.update(analysis=study.analysis)


def _analysis(records: Records, rows: Sequence[Row]) -> dict[str, Any]:
    study = records.study
    ratings = [Rating(r.clip, r.system, str(r.item), r.evaluator, r.score) for r in rows]
    ratings += _missing(records)
    scale = range(1, study.top_score + 1)
    marked = {row.evaluator for row in rows if row.evaluator_marks}
    return {
        "format": FORMAT,
        "generated": study.project.is_generated,
        "sheets": _sheet_counts(records),
        "withheld": sorted(study.clips.exclude(pk__in=records.clips).values_list("pk", flat=True)),
        "evaluators": {name: checks.as_json() for name, checks in records.checks.items()},
        "all": analyse(ratings, scale),
        "trusted": analyse(without_evaluators(ratings, marked), scale) if marked else None,
        "metrics": None,
    }


def _missing(records: Records) -> Iterator[Rating]:
    """The ratings that the study asked for and does not have."""
    sheets = Counter(sheet.study_clip_id for sheet in records.counted)
    for item in records.items.values():
        clip = records.clips[item.study_clip_id]
        missing = records.study.evaluators_per_clip - sheets[clip.pk]
        yield from [Rating(clip.clip.name, item.system, str(item.pk), "", None)] * missing


def _sheet_counts(records: Records) -> dict[str, int]:
    study = records.study
    ordinary = sum(sheet.kind == Sheet.Kind.ORDINARY for sheet in records.sheets)
    return {
        "counted": len(records.counted),
        "surplus": ordinary - len(records.counted),
        "skipped": sheets_in_use(study).filter(state=Sheet.State.SKIPPED).count(),
        "withheld_clips": study.clips.count() - len(records.clips),
    }


def correlate_metrics(records: Records, rows: Sequence[Row], progress: Progress) -> dict[str, Any]:
    """Scores the rated captions with each metric, and correlates that with their mean ratings.

    Marked evaluators count too: leaving them out would leave some captions without a rating.
    """
    given = defaultdict(list)
    for row in rows:
        given[row.item].append(row.score)
    pairs = [
        (item, captions.Item(item.study_clip_id, item.text, references))
        for item in map(records.items.__getitem__, sorted(given))
        for references in _reference_sets(item, records.clips[item.study_clip_id].references)
    ]
    result: dict[str, Any] = {"captions": {}, "columns": {}, "undefined": {}}
    result["left_out"] = len(given.keys() - {item.pk for item, _ in pairs})
    if not pairs:
        return result

    # A demo has to work without a download.
    metrics = WORD_METRICS if records.study.project.is_generated else default_metrics()
    scores = captions.score_captions(
        [pair for _, pair in pairs], Options(metrics=metrics), progress
    )
    result["undefined"] = scores.undefined
    for column, values in scores.values.items():
        by_item = defaultdict(list)
        for (item, _), value in zip(pairs, values, strict=True):
            if value is not None:
                by_item[item].append(value)
        judged = [
            ScoredCaption(
                str(item.pk), str(item.study_clip_id), item.system, fmean(given[item.pk]), fmean(v)
            )
            for item, v in by_item.items()
        ]
        result["columns"][column] = correlate_with_humans(judged) | {
            "signature": scores.signatures[column]
        }
        for caption in judged:
            entry = {"system": caption.system, "human": caption.human}
            result["captions"].setdefault(caption.item, entry)[column] = caption.metric
    return result


def _reference_sets(item: Item, references: list[str]) -> list[list[str]]:
    """Leave-one-out reference sets, so that systems and people face equally many references."""
    pairs = leave_one_out(references)
    if item.system == HUMAN:
        return [others for reference, others in pairs if reference == item.text][:1]
    return [others for _, others in pairs]
