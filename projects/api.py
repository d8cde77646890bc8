"""The base of every API view inside a project."""

from typing import Any

from django.db.models import QuerySet
from django.http import Http404
from django.utils.translation import gettext as _
from drf_spectacular.utils import extend_schema
from rest_framework.generics import GenericAPIView
from rest_framework.request import Request
from rest_framework.response import Response
from rest_framework.serializers import Serializer
from rest_framework.views import exception_handler

from projects.access import member_or_404, signed_in_user
from projects.errors import StepRequiredError, refusal_for
from projects.models import Member, Role
from projects.versions import ConflictError


class ProjectAPIView(GenericAPIView):
    """Admits members with one of `roles`. Put it first among the bases of a generic view."""

    roles: tuple[Role, ...] = (Role.ADMIN,)
    project_field = "project"  # The path from a row of `queryset` to its project.
    actor: Member

    def initial(self, request: Request, *args: Any, **kwargs: Any) -> None:
        super().initial(request, *args, **kwargs)
        self.actor = member_or_404(signed_in_user(request), kwargs["slug"])
        self.actor.require(*self.roles)

    def perform_content_negotiation(self, request: Request, force: bool = False) -> Any:
        """Ignores `Accept`: a client that fetches a file asks for a type that has no renderer."""
        return super().perform_content_negotiation(request, force=True)

    def get_queryset(self) -> QuerySet[Any]:
        """The rows of `queryset` that belong to the project."""
        return super().get_queryset().filter(**{self.project_field: self.actor.project})

    def validated(self, shape: type[Serializer] | None = None, data: Any = None) -> dict[str, Any]:
        """Validates `data` with `shape`: by default, the body with the view's serializer."""
        data = self.request.data if data is None else data
        serializer = (shape or self.get_serializer)(data=data)
        serializer.is_valid(raise_exception=True)
        return dict(serializer.validated_data)


def returns_file(media_type: str) -> Any:
    """Tells the API's schema that a method answers with a file."""
    return extend_schema(responses={(200, media_type): bytes})


def answer_error(error: Exception, context: dict[str, Any]) -> Response | None:
    if isinstance(error, StepRequiredError):
        return Response({"detail": str(error), "page": error.page}, 403)
    if type(error) is Http404:  # Django's own message names a model.
        message = _("This does not exist, or has been deleted.")
        return Response({"detail": message, "is_missing": True}, 404)
    if (refusal := refusal_for(error)) is None:
        return exception_handler(error, context)
    version = {"version": error.version} if isinstance(error, ConflictError) else {}
    return Response({"detail": refusal.message, **version}, refusal.status, headers=refusal.headers)
