from dataclasses import asdict

from django.contrib import messages
from django.db.models import F
from django.http import Http404, HttpRequest, HttpResponse
from django.http.response import HttpResponseBase
from django.shortcuts import get_object_or_404, redirect, render
from django.urls import reverse
from django.utils.translation import gettext as _

from annotation.events import with_sound
from annotation.privacy import private_names
from captioning.systems import default_split
from earmark.metrics.measure import TimedSettings
from earmark.metrics.registry import default_metrics, label_of
from earmark.scoring.results import ScoringResult
from earmark.scoring.tables import commonest_table, scores_table
from evaluation.models import Leaderboard
from evaluation.scoring import results
from evaluation.scoring.clips import Order, ScoredClips, per_clip_download
from evaluation.scoring.forms import ClipOrderForm, SettingsForm, UploadForm
from evaluation.scoring.jobs import add_uploaded_system
from evaluation.scoring.leaderboards import (
    default_leaderboard,
    deleted_with,
    leaderboards_of,
    leaderboards_with,
    remove_system,
    score_snapshot,
)
from evaluation.scoring.uploads import captions_download
from evaluation.scoring.withholding import public_result
from projects.access import for_admins
from projects.deletion import confirm_deletion
from projects.downloads import chart_image, table_download
from projects.errors import errors_shown_on
from projects.models import Member
from projects.pages import page_of

SETTINGS = (
    "snapshot", "language", "split", "train_split", "protocol", "tokenizer", "metrics", "clips",
    "references",
)  # fmt: skip


@for_admins
def landing(request: HttpRequest, actor: Member) -> HttpResponse:
    """Goes to the leaderboard of `?system=`, or else to the one that was scored last."""
    leaderboards = leaderboards_of(actor.project).defer("result")
    for system in actor.project.systems.all():
        if str(system.pk) == request.GET.get("system"):
            leaderboards = leaderboards_with(system).defer("result")
    if latest := leaderboards.order_by(F("job_id").desc(nulls_last=True)).first():
        return redirect(latest)
    return render(request, "scoring/empty.html", {"systems": actor.project.systems.all()})


@for_admins
def detail(request: HttpRequest, actor: Member, pk: int) -> HttpResponse:
    leaderboard = get_object_or_404(leaderboards_of(actor.project), pk=pk)
    unscored = actor.project.systems.filter(snapshot=None, entries=None)
    context: dict[str, object] = {
        "leaderboard": leaderboard,
        "leaderboards": leaderboards_of(actor.project).defer("result"),
        "systems": [*leaderboard.systems, *unscored],
        "unscored": unscored,
        "private_clips": len(private_names(actor.project)),
        "job": leaderboard.job if leaderboard.job and leaderboard.job.state != "done" else None,
    }
    if result := leaderboard.comparison:
        context["findings"] = results.LeaderboardFindings(leaderboard, result)
    if result and (column := _chosen_column(request, result)):
        context |= {
            "column": column,
            "labels": {each: label_of(each) for each in result.columns},
            "style": _table_style(request),
            "scores": scores_table(result, _, **_table_style(request)),
            "tests": results.tests_table(result, column),
            "commonest": commonest_table(result, _),
            "repetition": results.repetition_table(result),
            "languages": results.languages_table(leaderboard),
        }
    return render(request, "scoring/leaderboard.html", context)


@for_admins
def chart(request: HttpRequest, actor: Member, pk: int) -> HttpResponse:
    leaderboard, result = scored_or_404(actor, pk)
    column = _chosen_column(request, result)
    drawn_from = ["leaderboard", leaderboard.result, column]
    return chart_image(drawn_from, lambda: results.interval_chart(result, column))


@for_admins
def settings(request: HttpRequest, actor: Member, pk: int | None = None) -> HttpResponse:
    project, frozen = actor.project, None
    if pk is not None:
        leaderboard = get_object_or_404(leaderboards_of(project), pk=pk)
        frozen = None if leaderboard.snapshot.number else leaderboard.snapshot
    elif snapshot := project.snapshots.first():
        leaderboard = default_leaderboard(snapshot, project.language, default_split(snapshot))
    else:
        leaderboard = Leaderboard(language=project.language, protocol="", metrics=default_metrics())
    initial = {name: getattr(leaderboard, name, None) for name in SETTINGS}
    initial |= asdict(TimedSettings(**leaderboard.timed_settings))
    form = SettingsForm(project, frozen, request.POST or None, initial=initial)
    if form.is_valid():
        with errors_shown_on(form):
            return redirect(score_snapshot(actor=actor, **form.cleaned_data))
    return render(request, "scoring/settings.html", {"form": form})


@for_admins
def leaderboard_delete(request: HttpRequest, actor: Member, pk: int) -> HttpResponse:
    leaderboard = get_object_or_404(leaderboards_of(actor.project), pk=pk)
    target = deleted_with(leaderboard)
    return confirm_deletion(
        request, actor, target, name=str(leaderboard), then="scoring:leaderboard"
    )


@for_admins
def clips(request: HttpRequest, actor: Member, pk: int) -> HttpResponse:
    leaderboard, result = scored_or_404(actor, pk)
    column = _chosen_column(request, result)
    scored = ScoredClips(leaderboard, result, column)
    asked = {"order": Order.DISAGREEMENT, **request.GET.dict(), "metric": column}
    form = ClipOrderForm(result.columns, scored.systems, asked)
    chosen = form.cleaned_data if form.is_valid() else {}
    indices = scored.sorted_indices(chosen.get("order", ""), chosen.get("system", ""))
    page = page_of(request, indices, 25)
    context = {
        "leaderboard": leaderboard,
        "form": form,
        "page": page,
        "clips": (loaded := scored.load(page)),
        "timelines": [
            (each, with_sound(request, actor, each.clip, each.groups))
            for each in loaded
            if scored.is_timed
        ],
    }
    return render(request, "scoring/clips.html", context)


@for_admins
def clips_csv(request: HttpRequest, actor: Member, pk: int) -> HttpResponseBase:
    return per_clip_download(*scored_or_404(actor, pk))


@for_admins
def table_file(
    request: HttpRequest, actor: Member, pk: int, name: str, suffix: str
) -> HttpResponseBase:
    leaderboard, result = scored_or_404(actor, pk)
    every = results.all_tables(
        leaderboard, public_result(leaderboard, result), **_table_style(request)
    )
    return table_download(every, name, suffix)


@for_admins
def system_upload(request: HttpRequest, actor: Member) -> HttpResponse:
    scores = reverse("scoring:leaderboard", args=[actor.project.slug])
    form = UploadForm(
        actor, request.POST or None, request.FILES or None, initial=request.GET.dict()
    )
    if form.is_valid():
        with errors_shown_on(form), form.noting_question():
            added = add_uploaded_system(actor=actor, **form.cleaned_data)
            messages.info(request, added["notice"])
            for warning in added["warnings"]:
                messages.warning(request, warning)
            return redirect(f"{scores}?system={added['system']}")
    return render(request, "scoring/upload.html", {"form": form})


@for_admins
def system_captions(request: HttpRequest, actor: Member, pk: int) -> HttpResponseBase:
    return captions_download(get_object_or_404(actor.project.systems, pk=pk))


@for_admins
def system_delete(request: HttpRequest, actor: Member, pk: int) -> HttpResponse:
    system = get_object_or_404(actor.project.systems, pk=pk)
    return confirm_deletion(
        request,
        actor,
        system,
        name=system.name,
        then="scoring:leaderboard",
        action=lambda: remove_system(actor=actor, system=system),
    )


def scored_or_404(actor: Member, pk: int) -> tuple[Leaderboard, ScoringResult]:
    leaderboard = get_object_or_404(leaderboards_of(actor.project), pk=pk)
    if not (leaderboard.comparison and leaderboard.comparison.columns):
        raise Http404
    return leaderboard, leaderboard.comparison


def _chosen_column(request: HttpRequest, result: ScoringResult) -> str:
    column = request.GET.get("metric", "")
    return column if column in result.columns else result.leading_column


def _table_style(request: HttpRequest) -> dict[str, bool]:
    return {"percent": "percent" in request.GET, "intervals": "plain" not in request.GET}
