"""The analysis job: people's ratings, the stopping rule, and how the metrics follow people."""

from collections import defaultdict
from collections.abc import Iterator, Mapping
from statistics import fmean
from typing import Any

from django.db import transaction
from django.utils import timezone

from captioning.models import System
from earmark.errors import InputError
from earmark.metrics.measure import Options
from earmark.metrics.registry import METRICS, WORD_METRICS, default_metrics, without_references
from earmark.progress import Progress
from earmark.scoring.against_people import KnownScores, RatedCaption, agreement_of_metrics
from earmark.scoring.columns import given_column
from earmark.statistics.kinds import analyse_study
from earmark.statistics.results.base import Result
from evaluation.models import Item, MetricPoints, Sheet, Study, StudyEvent
from evaluation.scoring.uploads import uploaded_scores
from evaluation.studies.lifecycle import stop_study
from evaluation.studies.progress import first_adapted, is_look_due, record_event, sheets_in_use
from evaluation.studies.records import Submissions
from projects.models import Job

FORMAT = 2


def run_analysis(job: Job, progress: Progress) -> dict[str, int]:
    study = job.project.studies.filter(pk=job.arguments["study"]).first()
    if study is None:
        raise InputError("The study has been deleted.")
    with_metrics = job.arguments.get("with_metrics", True)
    if with_metrics or is_look_due(study):  # An earlier job may have taken this look.
        update_analysis(study, progress, with_metrics=with_metrics)
        if study.analysis is None:
            raise InputError("No sheet has been submitted yet, so there is nothing to analyse.")
    return {"study": study.pk}


def update_analysis(study: Study, progress: Progress, *, with_metrics: bool = True) -> None:
    """Computes and stores the analysis of the ratings that count, or None if there are none."""
    progress("Comparing the systems", 0, 0)
    read_at = timezone.now()
    newest = Study.objects.filter(pk=study.pk).exclude(analysed_at__gt=read_at)
    submissions, adapted = Submissions(study), first_adapted(study)
    study.analysis, study.analysed_at = None, read_at
    if not submissions.counted:
        newest.update(analysis=None, analysed_at=read_at)
        return
    ratings = submissions.for_statistics()
    result = analyse_study(
        ratings,
        scales=submissions.kind.scales(study),
        stopping=submissions.stage,
        marked={name for name, checks in submissions.checks.items() if checks.marks},
        generated=study.project.is_generated,
        population=submissions.audit.population() if submissions.audit else None,
    )
    _take_look(submissions, result)
    if adapted is None and submissions.kind.changes_draws(result):
        adapted = len(submissions.counted)
    study.analysis = _analysis(submissions, result) | {"first_adapted": adapted}
    # Stored first, since the metrics may have to download a model, and may fail.
    newest.update(analysis=study.analysis, analysed_at=read_at)
    if with_metrics:
        progress("Comparing metrics with listeners", 0, 0)
        metrics = correlate_metrics(submissions, ratings, progress)
        study.analysis["metrics"] = _with_few_captions(metrics)
        with transaction.atomic():
            if newest.update(analysis=study.analysis):
                MetricPoints.objects.filter(study=study).delete()
                MetricPoints.objects.create(study=study, by_item=metrics["captions"])


def _with_few_captions(metrics: Mapping[str, Any]) -> dict[str, Any]:
    """Keeps only the captions that are listed as disagreements, and notes how many there were."""
    points, columns = metrics["captions"], metrics["columns"].values()
    # Votes give no caption a score of its own, so their columns have no such lists.
    lists = (each.get(name, ()) for each in columns for name in ("overrated", "underrated"))
    listed = set[str]().union(*lists)
    few = {key: point for key, point in points.items() if key in listed}
    return {**metrics, "captions": few, "scored": len(points)}


@transaction.atomic
def _take_look(submissions: Submissions, result: Result) -> None:
    """Notes the analysis and, at a planned look, applies the stopping rule."""
    study, done = submissions.study, len(submissions.counted)
    study.lock()
    is_look = is_look_due(study, done)
    record_event(study, StudyEvent.Type.LOOK if is_look else StudyEvent.Type.ANALYSED, done)
    if is_look and result.stopping == "interim" and result.is_decided:
        stop_study(study, {sheet.pk for sheet in submissions.counted})


def _analysis(submissions: Submissions, result: Result) -> dict[str, Any]:
    study, figures = submissions.study, result.as_json()
    return {
        "format": FORMAT,
        "generated": study.project.is_generated,
        "sheets": _sheet_counts(submissions),
        "withheld": sorted(
            study.clips.exclude(pk__in=submissions.clips).values_list("pk", flat=True)
        ),
        "evaluators": {name: checks.as_json() for name, checks in submissions.checks.items()},
        "trusted": figures.pop("trusted", None),
        "all": figures,
        "examples": submissions.kind.examples(study, submissions.answers()),
        "metrics": None,
    }


def _sheet_counts(submissions: Submissions) -> dict[str, int]:
    study = submissions.study
    ordinary = sum(sheet.kind == Sheet.Purpose.ORDINARY for sheet in submissions.sheets)
    return {
        "counted": len(submissions.counted),
        "automatic": sum(sheet.is_automatic for sheet in submissions.counted),
        "surplus": ordinary - len(submissions.counted),
        "skipped": sheets_in_use(study).filter(state=Sheet.State.SKIPPED).count(),
        "withheld_clips": study.clips.count() - len(submissions.clips),
    }


def correlate_metrics(
    submissions: Submissions, ratings: list[Any], progress: Progress
) -> dict[str, Any]:
    """Scores the rated captions with each metric, and compares that with what people said.

    Marked evaluators count too: leaving them out would leave some captions without a rating.
    """
    rated: set[int] = set()
    given = defaultdict(list)
    for answer in submissions.answers():
        rated.update(each.item.pk for each in answer.captions)
        for item, score in submissions.kind.caption_scores(submissions.study, answer):
            given[item.pk].append(score)
    items = {str(pk): submissions.items[pk] for pk in sorted(rated)}
    captions = {
        key: RatedCaption(item.study_clip_id, item.system, item.text) for key, item in items.items()
    }
    references = {pk: clip.references for pk, clip in submissions.clips.items()}
    # A demo has to work without a download.
    metrics = WORD_METRICS if submissions.study.project.is_generated else default_metrics()
    options = Options(metrics=[name for name in metrics if name not in without_references(metrics)])
    known = _scores_without_references(submissions, items)
    found = agreement_of_metrics(ratings, captions, references, options, progress, known)
    points: dict[str, dict[str, Any]] = {}
    for column, values in found.values.items():
        for key, value in values.items():
            if scores := given.get(items[key].pk):
                entry = {"system": items[key].system, "human": fmean(scores)}
                points.setdefault(key, entry)[column] = value
    return {
        "captions": points,
        "columns": found.columns,
        "undefined": found.undefined,
        "left_out": found.left_out if any(references.values()) else 0,
    }


def _scores_without_references(
    submissions: Submissions, items: Mapping[str, Item]
) -> list[KnownScores]:
    """The scores in the systems' files, and those that a leaderboard got from the audio judge.

    The judge may charge, so an analysis never asks it.
    """
    found: dict[str, KnownScores] = {}
    for system in submissions.study.systems.all():
        keys = {
            submissions.clips[item.study_clip_id].clip.name: key
            for key, item in items.items()
            if item.system == system.name
        }
        for column, signature, clip, value in _stored_scores(system):
            if clip in keys and value is not None:
                known = found.setdefault(column, KnownScores(column, signature, {}))
                if signature == known.signature:  # Two judges' scores cannot be mixed.
                    known.by_item[keys[clip]] = value
    return list(found.values())


def _stored_scores(system: System) -> Iterator[tuple[str, str, str, float | None]]:
    """Each score's column, signature, clip and value, those of the latest leaderboard first."""
    for clip, own in uploaded_scores(system).items():
        for heading, value in own.items():
            column = given_column(heading)
            yield column, f"{column}|source:file", clip, value
    judged = system.scores.filter(metric__in=without_references(METRICS))
    for score in judged.select_related("leaderboard").order_by("-pk"):
        clips = (score.leaderboard.result or {})["clips"]
        for clip, value in zip(clips, score.per_clip, strict=True):
            yield score.metric, score.signature, clip, value
