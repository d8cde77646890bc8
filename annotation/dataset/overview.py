"""The figures and charts on the statistics page. A job computes those of a large project."""

from collections.abc import Sequence
from dataclasses import asdict
from typing import Any

from django.utils.translation import get_language
from django.utils.translation import gettext as _

from annotation.dataset.jobs import STATISTICS
from annotation.dataset.selection import Selection
from annotation.dataset.statistics import Description
from annotation.dataset.tags import TagCount
from earmark.charts import bars, histograms
from earmark.progress import Progress
from projects.models import Job, Member, Project

TOP_TAGS = 15  # As in the paper's Table 1.
MOST_ROWS_WITHOUT_A_JOB = 15_000
COMMON_WORDS = 20
UNSEEN_WORDS = 12


def length_chart(description: Description) -> str:
    """The paper's Figure 1: caption lengths by split, as shares so that small splits show."""
    splits = {name: row.lengths for name, row in description.splits.items() if row.captions}
    series = splits or {"": description.overall.lengths}
    return histograms(series, _("Tokens in a caption"), _("Share of captions (%)"))


def tag_chart(counts: Sequence[TagCount]) -> str:
    return bars({row.tag: 100 * row.share for row in counts[:TOP_TAGS]}, _("Share of tags (%)"))


def page_figures(description: Description) -> dict[str, Any]:
    """The page's figures as JSON. Ordered data is in lists, since PostgreSQL sorts keys."""
    overall = description.overall
    in_splits = sum(summary.captioned_clips for summary in description.splits.values())
    return {
        "overall": overall.as_json(),
        "splits": [(name, summary.as_json()) for name, summary in description.splits.items()],
        "scenes": [(name, summary.as_json()) for name, summary in description.scenes.items()],
        "unsplit": overall.captioned_clips - in_splits,
        "machine_translated": description.machine_translated,
        "lengths": length_chart(description) if overall.captions else "",
        "common_words": overall.words.most_common(COMMON_WORDS),
        "training_split": description.training_split,
        "unseen": [
            (split, len(unseen.words), unseen.share, unseen.words[:UNSEEN_WORDS])
            for split, unseen in description.unseen.items()
        ],
        "tags": {
            question: ([asdict(row) for row in counts[:TOP_TAGS]], len(counts))
            for question, counts in description.tags.items()
            if counts
        },
    }


def needs_job(project: Project) -> bool:
    return any(
        rows.all()[MOST_ROWS_WITHOUT_A_JOB:].exists() for rows in (project.captions, project.clips)
    )


def statistics_job(actor: Member, selection: Selection, page: str, *, afresh: bool = False) -> Job:
    """The latest job for this selection, or a new one if an admin has changed anything since.

    Raters' work alone starts none, or a page that is left open would never stop counting.
    """
    project = actor.project
    filters = {key: value for key, value in vars(selection).items() if key != "project"}
    own = project.jobs.filter(kind=STATISTICS.name, language=get_language())
    job = own.filter(arguments__filters=filters).first()
    if job and not (job.is_finished and (afresh or _is_outdated(job))):
        return job
    return STATISTICS.start(actor, subject=selection.language, page=page, filters=filters)


def work(job: Job, progress: Progress) -> dict[str, Any]:
    selection = Selection(job.project, **job.arguments["filters"])
    return page_figures(selection.compute(progress=progress))


def _is_outdated(job: Job) -> bool:
    since = job.started_at if job.state == Job.State.DONE else job.finished_at
    actions = job.project.audit_entries.exclude(action__in=[STATISTICS.title, "Cancelled a job"])
    others = job.project.jobs.exclude(kind=STATISTICS.name)
    return (
        actions.filter(made_at__gt=since).exists() or others.filter(finished_at__gt=since).exists()
    )
