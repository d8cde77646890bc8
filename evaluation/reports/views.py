from typing import Any

from django import forms
from django.http import HttpRequest, HttpResponse
from django.http.response import HttpResponseBase
from django.shortcuts import get_object_or_404, redirect, render
from django.utils.translation import gettext_lazy as _
from django.views.decorators.http import require_POST

from evaluation.reports.actions import report_download, start_report, tables_download
from evaluation.scoring.leaderboards import leaderboards_of
from projects.access import for_admins
from projects.deletion import confirm_deletion
from projects.models import Member, Project
from projects.pages import page_of


class ReportForm(forms.Form):
    def __init__(self, project: Project, *args: Any) -> None:
        super().__init__(*args)
        self.scored = leaderboards_of(project).filter(scored_at__isnull=False).defer("result")
        self.fields["leaderboard"] = forms.ModelChoiceField(
            self.scored, label=_("Leaderboard"), empty_label=None
        )


@for_admins
def report_list(request: HttpRequest, actor: Member) -> HttpResponse:
    form = ReportForm(actor.project, request.POST or None)
    if form.is_valid():
        start_report(actor=actor, leaderboard=form.cleaned_data["leaderboard"])
        return redirect(request.path)
    page = page_of(request, actor.project.reports.select_related("job").defer("clip_ids"), 20)
    studies = actor.project.studies.filter(analysed_at__isnull=False).defer("analysis")
    return render(request, "reports/list.html", {"form": form, "studies": studies, "page": page})


@for_admins
@require_POST
def study_report(request: HttpRequest, actor: Member, pk: int) -> HttpResponse:
    start_report(actor=actor, study=get_object_or_404(actor.project.studies, pk=pk))
    return redirect("reports:list", actor.project.slug)


@for_admins
def report_page(request: HttpRequest, actor: Member, pk: int) -> HttpResponseBase:
    return report_download(actor, pk, as_attachment="download" in request.GET)


@for_admins
def report_tables(request: HttpRequest, actor: Member, pk: int) -> HttpResponseBase:
    return tables_download(actor, pk)


@for_admins
def report_delete(request: HttpRequest, actor: Member, pk: int) -> HttpResponse:
    report = get_object_or_404(actor.project.reports, pk=pk)
    return confirm_deletion(request, actor, report, then="reports:list")
