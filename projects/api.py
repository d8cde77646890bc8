"""The base of every API view inside a project."""

from typing import Any

from django.core.exceptions import RequestDataTooBig, ValidationError
from rest_framework.generics import GenericAPIView
from rest_framework.request import Request
from rest_framework.response import Response
from rest_framework.views import exception_handler

from ml.errors import InputError
from projects.access import member_or_404, signed_in_user
from projects.errors import (
    RETRY_SECONDS,
    busy_message,
    disk_full_message,
    explain,
    is_database_busy,
    is_disk_full,
    too_large_message,
)
from projects.models import Member, Role
from projects.versions import ConflictError


class ProjectAPIView(GenericAPIView):
    """Admits members with one of `roles`. Put it first among the bases of a generic view."""

    roles: tuple[Role, ...] = (Role.ADMIN,)
    actor: Member

    def initial(self, request: Request, *args: Any, **kwargs: Any) -> None:
        super().initial(request, *args, **kwargs)
        self.actor = member_or_404(signed_in_user(request), kwargs["slug"])
        self.actor.require(*self.roles)

    def perform_content_negotiation(self, request: Request, force: bool = False) -> Any:
        """Whoever fetches a file asks for its type, which no renderer offers."""
        return super().perform_content_negotiation(request, force=True)

    def validated(self) -> dict[str, Any]:
        """The request's body, once the view's serializer has passed it."""
        serializer = self.get_serializer(data=self.request.data)
        serializer.is_valid(raise_exception=True)
        return serializer.validated_data


def answer_error(error: Exception, context: dict[str, Any]) -> Response | None:
    if isinstance(error, ConflictError):
        return Response({"detail": explain(error), "version": error.version}, status=409)
    if isinstance(error, RequestDataTooBig):
        return Response({"detail": too_large_message()}, status=413)
    if is_database_busy(error):
        return Response(
            {"detail": busy_message()}, 503, headers={"Retry-After": str(RETRY_SECONDS)}
        )
    if isinstance(error, InputError | ValidationError):
        return Response({"detail": explain(error)}, status=400)
    if is_disk_full(error):
        return Response({"detail": disk_full_message()}, status=507)
    return exception_handler(error, context)
