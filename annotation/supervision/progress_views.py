"""The progress page, and each rater's figures as CSV."""

from collections.abc import Sequence
from datetime import date, timedelta
from typing import Any

from django.http import HttpRequest, HttpResponse
from django.http.response import HttpResponseBase
from django.shortcuts import render
from django.utils.timezone import localdate
from django.utils.translation import gettext_noop
from rest_framework import serializers

from annotation.crowds.participants import record_dropouts
from annotation.drafts import effects_chart, effects_of_drafts, effects_table, verdict
from annotation.models import Caption, Participant
from annotation.supervision import progress
from annotation.supervision.agreement import agreement_of, agreement_table, agreement_verdict
from annotation.supervision.parameters import parsed
from annotation.supervision.progress import (
    RaterWork,
    add_decoys,
    add_details,
    assessments_of,
    usual_similarity,
    work_by_rater,
)
from annotation.supervision.search import open_flags
from earmark.errors import InputError
from projects.access import for_admins
from projects.downloads import csv_download
from projects.models import Member, Role, audit
from projects.pages import page_of

FIGURES = {
    "median_seconds": 1, "mean_words": 2, "vocabulary": 0, "likeness": 4, "hasty_share": 4,
    "rejected_share": 4,
}  # fmt: skip
_ATTRIBUTES = {"likeness": "similarity"}  # Where a column has another name than its figure.


class Period(serializers.Serializer):
    since = serializers.DateField(required=False)
    until = serializers.DateField(required=False)


@for_admins
def dashboard(request: HttpRequest, actor: Member) -> HttpResponse:
    project, today = actor.project, localdate()
    scenes, days = progress.coverage_by_scene(project), progress.work_per_day(project)
    total, pace = progress.overall(scenes), progress.daily_pace(days, today)

    assessments = assessments_of(project.members.all())
    raters = [work for work in work_by_rater(assessments) if work.count]
    add_decoys(raters, project)
    usual = usual_similarity(raters)
    concerns = {work.member_id: work.concerns(usual) for work in raters}
    page = page_of(request, sorted(raters, key=lambda work: not concerns[work.member_id]))
    add_details(list(page))
    context = {
        "total": total,
        "scenes": scenes,
        "first": progress.coverage_of_first(project),
        "has_decoys": any(work.decoys.shown for work in raters),
        "pace": pace,
        "lacks_raters": (lacks_raters := progress.lacks_raters(project)),
        "finish": None if lacks_raters else progress.expected_finish(total.missing, pace, today),
        "today": days.get(today, 0),
        "chart": _chart(days, today),
        "page": page,
        "raters": [(work, concerns[work.member_id]) for work in page],
        "similarity": usual,
        "raters_to_check": sum(map(bool, concerns.values())),
        "unreviewed": sum(work.by_state.get(Caption.State.UNREVIEWED, 0) for work in raters),
        "flagged": open_flags(project).values("clip_id").distinct().count(),
    }
    if effects := effects_of_drafts(project):
        context |= {"drafts_verdict": verdict(effects), "drafts_table": effects_table(effects)}
        context["drafts_chart"] = effects_chart(effects)
    if project.is_timed and (agreement := agreement_of(project)):
        context["agreement_verdict"] = agreement_verdict(agreement)
        context["agreement_table"] = agreement_table(agreement)
    return render(request, "supervision/dashboard.html", context)


@for_admins
def raters_csv(request: HttpRequest, actor: Member) -> HttpResponseBase:
    """Each rater's figures, with names and Prolific ids since it is for paying people."""
    period = parsed(Period, request.GET)
    since, until = period.get("since", date.min), period.get("until", date.max)
    if since > until:
        raise InputError("The period ends before it begins.")
    raters = work_by_rater(assessments_of(actor.project.members.all(), **period))
    record_dropouts(actor.project)
    entries = Participant.objects.filter(
        link__project=actor.project, link__role=Role.RATER
    ).order_by("id")
    latest = {entry.member_id: entry for entry in entries}
    arrived = {t.member_id for t in entries if since <= localdate(t.created_at) <= until}
    raters += map(RaterWork, sorted(arrived - {work.member_id for work in raters}))
    add_details(raters, **period)
    add_decoys(raters, actor.project)
    header = ["name", "pseudonym", "prolific_id", "annotations", *Caption.State.values, "hours"]
    header += [*FIGURES, "outcome", "decoys", "decoys_unchanged"]
    rows = [_row(work, latest.get(work.member_id)) for work in raters]
    audit(actor, gettext_noop("Downloaded the raters' figures"))
    return csv_download(f"{actor.project.slug}-raters.csv", header, rows)


def _row(work: RaterWork, entry: Participant | None) -> Sequence[object]:
    assert work.member is not None
    figures = (
        (getattr(work, _ATTRIBUTES.get(name, name)), decimals) for name, decimals in FIGURES.items()
    )
    return [
        str(work.member), work.member.pseudonym, entry and entry.prolific_id, work.count,
        *(work.by_state.get(state, 0) for state in Caption.State.values),
        round(work.seconds / 3600, 3),
        *(None if value is None else round(value, decimals) for value, decimals in figures),
        entry and entry.outcome, *work.decoys,
    ]  # fmt: skip


def _chart(days: dict[date, int], today: date) -> dict[str, Any]:
    """Bars for a small SVG in the template: matplotlib would take half of this page's time."""
    last = today if not days or (today - max(days)).days < progress.RECENT_DAYS else max(days)
    shown = [last - timedelta(back) for back in reversed(range(progress.RECENT_DAYS))]
    bars = [(day, days.get(day, 0)) for day in shown]
    return {"bars": bars, "most": max(count for _, count in bars), "first": shown[0], "last": last}
