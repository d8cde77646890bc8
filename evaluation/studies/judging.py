"""The evaluator's page. It is an empty frame: its script gets the sheets from the API."""

from django.http import HttpRequest, HttpResponse
from django.shortcuts import render

from projects.access import for_members
from projects.models import Member, Role


@for_members(Role.EVALUATOR)
def judge(request: HttpRequest, actor: Member) -> HttpResponse:
    return render(request, "studies/judge.html")
