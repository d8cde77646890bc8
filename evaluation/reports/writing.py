"""The job that writes a report's two files."""

import io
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
from evaluation.scoring.withholding import public_result, recomputing_notices
from evaluation.studies.analysing import update_analysis
from evaluation.studies.progress import analysis_is_stale, clips_have_changed
from evaluation.studies.report import study_section
from projects.files import store
from projects.models import Job

STYLESHEETS = ("earmark.css", "scoring/scores.css", "reports/report.css")


def write(job: Job, progress: Progress) -> dict[str, int]:
    report = job.project.reports.filter(pk=job.arguments["report"]).first()
    leaderboard = report.leaderboard if report else None
    if not report or not leaderboard:
        raise InputError("The report or its leaderboard was deleted.")
    result = leaderboard.comparison
    if not result or not result.columns or not leaderboard.is_current:
        raise InputError("The scores are not up to date. Resume this job once they are.")

    progress("Writing the report", 0, 0)
    studies = _studies(leaderboard, progress)
    sections = [section for study, section, is_stale in studies if section]
    splits = leaderboard.splits_read
    clips = (clip for split in splits for clip in leaderboard.snapshot.stream_clips(split))
    quoted = [clip.id for clip in clips if not clip.is_private]
    result = public_result(leaderboard, result)
    context = {
        "report": report,
        "project": job.project,
        "studies": studies,
        "listeners": next((s["verdict"] for s in sections if not s["has_deleted_systems"]), ""),
        **_context(leaderboard, result),
    }
    page = render_to_string("reports/report.html", context)
    store(report.page_file, io.BytesIO(page.encode()))
    study_tables = {section["study"]: section["tables"] for section in sections}
    store(report.tables_file, write_archive(leaderboard, result, study_tables))
    job.project.reports.filter(pk=report.pk).update(
        verdict=context["listeners"] or context["verdict"],
        written_at=timezone.now(),
        clip_ids=quoted,
    )
    return {"report": report.pk}


def _studies(
    leaderboard: Leaderboard, progress: Progress
) -> list[tuple[Study, dict[str, Any] | None, bool]]:
    """The studies of the same clips, newest first: each with its section, and if that is stale."""
    same_clips = {"split": leaderboard.split, "language": leaderboard.language}
    studies = list(leaderboard.snapshot.studies.filter(**same_clips))
    for study in studies:
        if clips_have_changed(study):  # Ratings of a clip that is now private must not stay.
            update_analysis(study, progress)
    return [(study, study_section(study), analysis_is_stale(study)) for study in studies]


def _context(leaderboard: Leaderboard, result: ScoringResult) -> dict[str, Any]:
    findings = results.LeaderboardFindings(leaderboard, result)
    # BLEU-4 is what most papers print, so it is shown even where another metric leads.
    columns = [
        each for each in dict.fromkeys([result.leading_column, "bleu_4"]) if each in result.columns
    ]
    return {
        "language": get_language(),
        "styles": "\n".join(
            Path(str(finders.find(name))).read_text("utf-8") for name in STYLESHEETS
        ),
        "now": timezone.now(),
        "version": VERSION,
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
