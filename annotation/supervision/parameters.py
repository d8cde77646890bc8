"""Query strings and posted values, read the same way for pages and for the API."""

from typing import Any

from django.db.models import Case, Q, When
from django.http import HttpRequest, HttpResponse, QueryDict
from django.shortcuts import redirect
from django.utils.html import format_html_join
from django.utils.http import url_has_allowed_host_and_scheme
from rest_framework import serializers

from earmark.errors import InputError
from projects.models import Project


class IdField(serializers.IntegerField):
    def __init__(self, **options: Any) -> None:
        super().__init__(min_value=1, max_value=2**63 - 1, **options)


def parsed(shape: type[serializers.Serializer], values: QueryDict) -> dict[str, Any]:
    """Validates `values` with `shape`. An empty one, a form's "any", counts as not given."""
    given = QueryDict(mutable=True)
    for name, entries in values.lists():
        if any(entries):
            given.setlist(name, entries)
    serializer = shape(data=given)
    if not serializer.is_valid():
        name, problems = next(iter(serializer.errors.items()))
        if isinstance(problems, dict):  # A list's problems come by position.
            problems = next(iter(problems.values()))
        raise InputError("“%(name)s” is not valid: %(problem)s", name=name, problem=problems[0])
    return dict(serializer.validated_data)


def rater_options(project: Project, chosen: int | None) -> str:
    """The raters as `<option>` tags. A template's loop is too slow for a crowd of thousands."""
    raters = project.members.filter(Q(is_rater=True) | Q(pk=chosen)).order_by("id")
    name = Case(When(user__is_erased=True, then="pseudonym"), default="user__name")
    return format_html_join(
        "",
        '<option value="{}"{}>{}</option>',
        ((pk, " selected" * (pk == chosen), name) for pk, name in raters.values_list("id", name)),
    )


def next_url(request: HttpRequest, otherwise: str) -> str:
    """The request's `next` if it is a local path, and `otherwise` if not."""
    address = request.POST.get("next") or request.GET.get("next", "")
    is_ours = address.startswith("/") and url_has_allowed_host_and_scheme(address, None)
    return address if is_ours else otherwise


def redirect_to_next(request: HttpRequest, otherwise: str) -> HttpResponse:
    return redirect(next_url(request, otherwise))
