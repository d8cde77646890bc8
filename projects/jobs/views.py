from collections.abc import Callable

from django.http import HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404, redirect, render
from django.views.decorators.http import require_POST

from projects.access import for_admins
from projects.models import Member
from projects.pages import page_of


@for_admins
def job_list(request: HttpRequest, actor: Member) -> HttpResponse:
    jobs = actor.project.jobs.select_related("created_by__user")
    return render(request, "jobs/list.html", {"page": page_of(request, jobs)})


@for_admins
def job_detail(request: HttpRequest, actor: Member, pk: int, template: str) -> HttpResponse:
    return render(request, template, {"job": get_object_or_404(actor.project.jobs, pk=pk)})


@for_admins
@require_POST
def job_action(request: HttpRequest, actor: Member, pk: int, action: Callable) -> HttpResponse:
    job = get_object_or_404(actor.project.jobs, pk=pk)
    action(actor=actor, job=job)
    return redirect(job)
