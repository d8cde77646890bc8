"""The job that writes a report's two files."""

import io
from collections.abc import Sequence
from pathlib import Path
from typing import Any

from django.contrib.staticfiles import finders
from django.template.loader import render_to_string
from django.utils import timezone
from django.utils.translation import get_language
from django.utils.translation import gettext as _

from annotation.privacy import private_names
from earmark.errors import InputError
from earmark.metrics.registry import label_of
from earmark.progress import Progress
from earmark.runtime.installation import VERSION
from earmark.scoring.results import ScoringResult
from earmark.scoring.tables import commonest_table, scores_table
from evaluation.models import Leaderboard, Study
from evaluation.reports.archive import write_archive
from evaluation.reports.methods import methods
from evaluation.scoring import results
from evaluation.scoring.clips import Order, ScoredClip, ScoredClips
from evaluation.scoring.leaderboards import leaderboards_of
from evaluation.scoring.withholding import public_result, recomputing_notices
from evaluation.studies.analysing import update_analysis
from evaluation.studies.progress import analysis_is_stale, clips_have_changed, visible_clips
from evaluation.studies.report import study_section
from projects.files import store
from projects.models import Clip, Job

STYLESHEETS = ("earmark.css", "scoring/scores.css", "reports/report.css")


def write(job: Job, progress: Progress) -> dict[str, int]:
    report = job.project.reports.filter(pk=job.arguments["report"]).first()
    if report and report.study:
        leaderboard, studies = _leaderboard_of(report.study), [report.study]
    elif report and report.leaderboard:
        leaderboard, studies = report.leaderboard, _studies_of(report.leaderboard)
    else:
        raise InputError("The report or what it is about was deleted.")
    result = leaderboard.comparison if leaderboard else None
    if leaderboard and not _is_ready(leaderboard):
        raise InputError("The scores are not up to date. Resume this job once they are.")

    progress("Writing the report", 0, 0)
    for study in studies:
        # Ratings of a clip that is now private must not stay.
        if clips_have_changed(study) or (report.study and analysis_is_stale(study)):
            update_analysis(study, progress)
    parts = [(study, study_section(study), analysis_is_stale(study)) for study in studies]
    sections = [section for _study, section, _is_stale in parts if section]
    if report.study and not sections:
        raise InputError("No sheet has been submitted yet, so there is nothing to analyse.")
    leading = next((section for section in sections if not section["has_deleted_systems"]), None)
    context = {
        "report": report,
        "project": job.project,
        "studies": parts,
        "listeners": leading,
        "language": get_language(),
        "styles": "\n".join(
            Path(str(finders.find(name))).read_text("utf-8") for name in STYLESHEETS
        ),
        "now": timezone.now(),
        "version": VERSION,
    }
    if leaderboard and result:
        result = public_result(leaderboard, result)
        context |= _context(leaderboard, result)
    page = render_to_string("reports/report.html", context)
    study_tables = {section["study"]: section["tables"] for section in sections}
    tables = write_archive(leaderboard, result, study_tables)
    for subject in filter(None, [leaderboard, *studies]):
        subject.require_not_deleted()
    store(report.page_file, io.BytesIO(page.encode()))
    store(report.tables_file, tables)
    job.project.reports.filter(pk=report.pk).update(
        verdict=(leading or context).get("verdict", ""),
        written_at=timezone.now(),
        clip_ids=_quoted_clips(leaderboard, studies),
    )
    return {"report": report.pk}


def _is_ready(leaderboard: Leaderboard) -> bool:
    return (
        bool(leaderboard.comparison and leaderboard.comparison.columns) and leaderboard.is_current
    )


def _is_about(study: Study, leaderboard: Leaderboard) -> bool:
    """Whether the study is of the leaderboard's split or else of its systems, on shared clips."""
    if study.language != leaderboard.language:
        return False
    if study.snapshot and leaderboard.snapshot.number:
        return (study.snapshot, study.split) == (leaderboard.snapshot, leaderboard.split)
    scored = leaderboard.snapshot.clips.filter(split=leaderboard.split).values("clip")
    has_systems = set(study.systems.all()) <= set(leaderboard.systems)
    return has_systems and study.clips.filter(clip__in=scored).exists()


def _studies_of(leaderboard: Leaderboard) -> list[Study]:
    studies = leaderboard.snapshot.project.studies.defer("analysis")
    return [study for study in studies if _is_about(study, leaderboard)]


def _leaderboard_of(study: Study) -> Leaderboard | None:
    """The one that was scored last. A study without references takes none that has them."""
    scored = leaderboards_of(study.project).exclude(scored_at=None).order_by("-scored_at")
    if not study.has_references:
        scored = scored.filter(snapshot__caption_count=0)
    return next((each for each in scored if _is_about(study, each) and _is_ready(each)), None)


def _quoted_clips(leaderboard: Leaderboard | None, studies: Sequence[Study]) -> list[int]:
    """The clips whose text the report may hold. It is withdrawn if one of them turns private."""
    ids = {pk for study in studies for pk in visible_clips(study).values_list("clip", flat=True)}
    if leaderboard:
        frozen = leaderboard.snapshot.clips.filter(split__in=leaderboard.splits_read)
        ids.update(frozen.exclude(clip__state=Clip.State.PRIVATE).values_list("clip", flat=True))
    return sorted(ids)


def _context(leaderboard: Leaderboard, result: ScoringResult) -> dict[str, Any]:
    findings = results.LeaderboardFindings(leaderboard, result)
    # BLEU-4 is what most papers print, so it is shown even where another metric leads.
    columns = [
        each for each in dict.fromkeys([result.leading_column, "bleu_4"]) if each in result.columns
    ]
    return {
        "leaderboard": leaderboard,
        "verdict": findings.verdict().text,
        "findings": findings,
        "notices": list(recomputing_notices(leaderboard, result)),
        "scores": scores_table(result, _),
        "charts": [results.interval_chart(result, column, width=4.8) for column in columns],
        "other_tables": [
            commonest_table(result, _),
            results.languages_table(leaderboard),
            results.repetition_table(result),
        ],
        "metric": label_of(result.leading_column),
        "examples": _examples(leaderboard, result),
        "methods": methods(leaderboard, result),
        "signatures": [result.signatures[column] for column in result.columns],
    }


def _examples(leaderboard: Leaderboard, result: ScoringResult) -> list[ScoredClip]:
    """The leading system's clips at even steps from its best to its worst."""
    private = private_names(leaderboard.snapshot.project)
    scored = ScoredClips(leaderboard, result, result.leading_column)
    ranked = scored.sorted_indices(Order.BEST, *scored.systems[:1])
    ranked = [index for index in ranked if scored.systems and result.clips[index] not in private]
    steps = sorted({(len(ranked) - 1) * quarter // 4 for quarter in range(5)}) if ranked else []
    return scored.load([ranked[step] for step in steps])
