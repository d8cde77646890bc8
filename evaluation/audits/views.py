"""The two buttons of an audit's results."""

from django.http import HttpRequest, HttpResponse
from django.http.response import HttpResponseBase
from django.shortcuts import get_object_or_404, redirect
from django.views.decorators.http import require_POST

from earmark.files.values import number
from evaluation.audits.actions import keep_rows, kept_file
from projects.access import for_admins
from projects.downloads import stored_download
from projects.models import Member


@for_admins
@require_POST
def choose_threshold(request: HttpRequest, actor: Member, pk: int) -> HttpResponse:
    study = get_object_or_404(actor.project.studies, pk=pk)
    threshold = number(request.POST.get("threshold", ""))
    keep_rows(
        actor=actor, study=study, threshold=threshold, heading=request.POST.get("heading", "")
    )
    return redirect(f"{study.get_absolute_url()}#thresholds")


@for_admins
def kept_rows(request: HttpRequest, actor: Member, pk: int) -> HttpResponseBase:
    return stored_download(*kept_file(get_object_or_404(actor.project.studies, pk=pk)))
