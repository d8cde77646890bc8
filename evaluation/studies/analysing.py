"""The analysis job."""

from collections import Counter
from collections.abc import Iterator
from typing import Any

from django.utils import timezone

from evaluation.models.studies import Sheet
from evaluation.studies.metrics import metrics_against_people
from evaluation.studies.progress import sheets_in_use
from evaluation.studies.records import Records
from ml.errors import InputError
from ml.progress import Progress
from ml.statistics.analysis import analyse
from ml.statistics.ratings import Rating
from projects.models import Job

FORMAT = 1


def analyse_study(job: Job, progress: Progress) -> dict[str, int]:
    row = job.project.studies.filter(pk=job.arguments["study"])
    if not (study := row.defer("analysis").first()):
        raise InputError("The study has been deleted.")
    progress("Comparing the systems", 0, 0)
    read_at = timezone.now()
    records = Records(study)
    rows = list(records.rows())
    if not rows:
        raise InputError("No sheet has been submitted yet, so there is nothing to analyse.")
    ratings = [Rating(r.clip, r.system, str(r.item), r.evaluator, r.score) for r in rows]
    ratings += _missing(records)
    scale = range(1, study.top_score + 1)
    marked = {row.evaluator for row in rows if row.evaluator_marks}
    trusted = [rating for rating in ratings if rating.evaluator not in marked]
    analysis: dict[str, Any] = {
        "format": FORMAT,
        "generated": study.project.is_generated,
        "sheets": _sheet_counts(records),
        "evaluators": {name: conduct.as_json() for name, conduct in records.conduct.items()},
        "all": analyse(ratings, scale),
        "trusted": analyse(trusted, scale) if marked else None,
        "metrics": None,
    }
    # People's verdict should not wait for a model to download, nor fall with it.
    newest = row.exclude(analysed_at__gt=read_at)
    newest.update(analysis=analysis, analysed_at=read_at)
    progress("Comparing metrics with people", 0, 0)
    analysis["metrics"] = metrics_against_people(records, rows, progress)
    newest.update(analysis=analysis)
    return {"study": study.pk}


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
