"""The admin's pages, and the evaluator's."""

from collections.abc import Callable
from functools import partial
from typing import Any

from django.contrib import messages
from django.db.models import Exists, OuterRef
from django.http import Http404, HttpRequest, HttpResponse
from django.http.response import HttpResponseBase
from django.shortcuts import get_object_or_404, redirect, render
from django.urls import reverse
from django.utils.translation import gettext as _
from django.views.decorators.cache import never_cache
from django.views.decorators.http import require_POST

from annotation.crowds.links import entry_path
from annotation.crowds.participants import is_listener, record_dropouts
from annotation.models import Example, Participant
from annotation.rating.views import render_shell
from evaluation.models import Study
from evaluation.recruiting.crowd import listener_link
from evaluation.scoring.leaderboards import leaderboards_with
from evaluation.studies.forms import CriteriaForms, PlanForm, StudyForm, presets_for
from evaluation.studies.jobs import start_analysis
from evaluation.studies.kinds import KINDS, kind_named, kind_of
from evaluation.studies.lifecycle import close_study, open_study, reopen_study, reword_study
from evaluation.studies.progress import (
    analysis_is_stale,
    evaluators_short,
    latest_listeners,
    tallied_once,
    tally,
    visible_clips,
    was_stopped,
)
from evaluation.studies.records import ratings_csv
from evaluation.studies.report import (
    distance_from_decision,
    result_of,
    study_figures,
    study_section,
    study_tables,
)
from projects.access import for_admins, for_members
from projects.deletion import confirm_deletion
from projects.downloads import chart_image, table_download
from projects.errors import errors_shown_on
from projects.models import Job, Member, Role
from projects.pages import is_loopback, link_for_others
from projects.versions import require_current


@for_admins
def study_list(request: HttpRequest, actor: Member) -> HttpResponse:
    studies = actor.project.studies.defer("analysis").prefetch_related("systems")
    context = {
        "studies": [(study, kind_of(study), tally(study), was_stopped(study)) for study in studies],
        "has_systems": actor.project.systems.exists(),
    }
    return render(request, "studies/list.html", context)


@for_admins
def study_new(request: HttpRequest, actor: Member) -> HttpResponse:
    kind = kind_named(request.GET.get("kind"))
    presets = presets_for(actor.project, kind)
    preset = asked if (asked := request.GET.get("preset", "")) in presets else next(iter(presets))
    data = request.POST if request.method == "POST" else None
    form = StudyForm(actor.project, kind, data, initial=request.GET.dict())
    wording = CriteriaForms(kind, presets[preset].criteria, data)
    if form.is_valid() and wording.is_valid():
        with errors_shown_on(form):
            systems, clips = list(form.cleaned_data["systems"]), form.cleaned_data["sample"]
            study = form.study(wording.criteria())
            return redirect(open_study(actor=actor, study=study, systems=systems, clips=clips))
    context = {"kinds": KINDS.values(), "kind": kind, "presets": presets, "preset": preset}
    return render(request, "studies/new.html", context | {"form": form, "wording": wording})


@for_admins
def planner(request: HttpRequest, actor: Member) -> HttpResponse:
    kind = kind_named(request.GET.get("kind"))
    form = PlanForm(actor.project, kind, request.GET.dict())
    answer = form.answer() if form.is_valid() else {}
    context = {"kinds": KINDS.values(), "kind": kind, "form": form}
    return render(request, "studies/planner.html", context | answer)


@for_admins
def study_detail(request: HttpRequest, actor: Member, pk: int) -> HttpResponse:
    study = get_object_or_404(actor.project.studies, pk=pk)
    with tallied_once(study):
        return render(request, "studies/detail.html", _detail_context(request, actor, study))


def _detail_context(request: HttpRequest, actor: Member, study: Study) -> dict[str, Any]:
    has_sheets = Exists(study.sheets.filter(evaluator=OuterRef("pk")))
    judges = actor.project.members.filter(has_sheets).select_related("user")
    names = {member.pseudonym: f"{member} ({member.pseudonym})" for member in judges}
    return {
        **(so_far := _sheets_so_far(study)),
        "kind": kind_of(study),
        "leaderboard": (system := study.systems.last()) and leaderboards_with(system).first(),
        "own_link": (link := listener_link(study)),
        "address": (address := link_for_others(request, entry_path(link.secret)) if link else ""),
        "is_local": is_loopback(address),
        "flagged": so_far["tally"].clips - visible_clips(study).count(),
        "was_stopped": was_stopped(study),
        "job": study.job if study.job and study.job.state != Job.State.DONE else None,
        "is_stale": analysis_is_stale(study),
        "evaluators_short": 0 if study.closed_at else evaluators_short(study),
        "section": study_section(study, names=names, metric=request.GET.get("metric", "")),
    }


@for_admins
def study_progress(request: HttpRequest, actor: Member, pk: int) -> HttpResponse:
    """The part of the study's page that refreshes itself. It stops asking after a new analysis."""
    so_far = _sheets_so_far(get_object_or_404(actor.project.studies, pk=pk))
    if not so_far["is_running"] or so_far["live_url"] != request.get_full_path():
        so_far["live_url"] = ""
    return render(request, "studies/_progress.html", so_far)


def _sheets_so_far(study: Study) -> dict[str, Any]:
    count, analysed = tally(study), study.analysed_at
    query = {"analysed": int(analysed.timestamp()) if analysed else 0}
    return {
        "study": study,
        "tally": count,
        "is_running": count.done < count.wanted and not study.closed_at,
        "listeners": latest_listeners(study),
        "distance": distance_from_decision(study),
        "live_url": reverse("studies:progress", args=[study.project.slug, study.pk], query=query),
    }


@for_admins
def study_wording(request: HttpRequest, actor: Member, pk: int) -> HttpResponse:
    study = get_object_or_404(actor.project.studies, pk=pk)
    data = request.POST if request.method == "POST" else None
    wording = CriteriaForms(kind_of(study), study.criteria, data, is_open=True)
    require_current(request, *wording.forms)
    if wording.is_valid():
        with errors_shown_on(wording.forms[0]):
            reword_study(actor=actor, study=study, criteria=wording.criteria())
            messages.success(request, _("Saved."))
            return redirect(study)
    return render(request, "studies/wording.html", {"study": study, "wording": wording})


@for_admins
@require_POST
def _run_action(
    request: HttpRequest, actor: Member, pk: int, action: Callable[..., object]
) -> HttpResponse:
    """A button of the study's page: runs `action`, and goes back to the page."""
    study = get_object_or_404(actor.project.studies, pk=pk)
    action(actor=actor, study=study)
    return redirect(study)


study_analyse = partial(_run_action, action=start_analysis)
study_reopen = partial(_run_action, action=reopen_study)


@for_admins
def study_close(request: HttpRequest, actor: Member, pk: int) -> HttpResponse:
    """Asks first, since reopening does not bring back a crowd that has been sent home."""
    study = get_object_or_404(actor.project.studies, pk=pk)
    if request.method == "POST":
        close_study(actor=actor, study=study)
        return redirect(study)
    record_dropouts(actor.project)
    participants = Participant.objects.filter(link__study_link__study=study)
    at_work = participants.at_work().count()
    context = {"study": study, "tally": tally(study), "at_work": at_work}
    return render(request, "studies/close.html", context)


@for_admins
def study_delete(request: HttpRequest, actor: Member, pk: int) -> HttpResponse:
    study = get_object_or_404(actor.project.studies, pk=pk)
    return confirm_deletion(request, actor, study, name=study.name, then="studies:list")


@for_admins
def study_ratings(request: HttpRequest, actor: Member, pk: int) -> HttpResponseBase:
    return ratings_csv(get_object_or_404(actor.project.studies, pk=pk))


@for_admins
def study_table(
    request: HttpRequest, actor: Member, pk: int, name: str, extension: str
) -> HttpResponseBase:
    study = get_object_or_404(actor.project.studies, pk=pk)
    prefix = "generated-" if actor.project.is_generated else ""
    return table_download(study_tables(study), name, extension, prefix)


@for_admins
def study_chart(request: HttpRequest, actor: Member, pk: int, number: int) -> HttpResponse:
    study = get_object_or_404(actor.project.studies, pk=pk, analysis__isnull=False)
    figures = [each for group in study_figures(study, result_of(study)) for each in group]
    if number >= len(figures):
        raise Http404
    drawn_from = ["study", pk, study.seed, study.analysed_at, study.criteria, number]
    return chart_image(drawn_from, figures[number].draw)


@never_cache
@for_members(Role.EVALUATOR)
def judge(request: HttpRequest, actor: Member) -> HttpResponse:
    return render_shell(
        request, actor, "studies/judge.html", prefix="sheets-", **judge_context(actor)
    )


def judge_context(actor: Member) -> dict[str, Any]:
    # An example's caption would give away the answer for a clip that is being judged.
    examples = Example.shown_in(actor.project).filter(clip__study_entries=None)
    if is_listener(actor):  # A study's link opens no other clip.
        examples = examples.none()
    return {"heading": _("Judge captions"), "examples": examples, "kinds": KINDS}
