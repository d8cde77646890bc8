"""What every view of the HTTP API builds on: tokens, parsing, paging, roles and errors."""

from collections.abc import Sequence
from typing import Any

from django.db.models import QuerySet
from django.http import Http404
from django.utils.translation import gettext as _
from drf_spectacular.extensions import OpenApiAuthenticationExtension
from drf_spectacular.utils import extend_schema
from rest_framework import authentication, exceptions, pagination, parsers, serializers
from rest_framework.generics import GenericAPIView
from rest_framework.request import Request
from rest_framework.response import Response
from rest_framework.views import exception_handler

from earmark.messages import MAX_LISTED
from projects.access import member_or_404, signed_in_user
from projects.accounts.tokens import find_token
from projects.errors import StepRequiredError, refusal_for
from projects.languages import validate_language
from projects.models import Member, Role, Token, User
from projects.versions import ConflictError

MAX_JSON_VALUES = 30_000  # Refusing each of them would take a second.
LONGEST_ERROR = 300  # Characters. An error may repeat a key or a value of the request.


class BearerAuthentication(authentication.TokenAuthentication):
    keyword = "Bearer"

    def authenticate_credentials(self, key: str) -> tuple[User, Token]:
        token = find_token(Token.Purpose.API, key)
        if token is None or token.user is None:
            raise exceptions.AuthenticationFailed(_("This token is unknown or was revoked."))
        return token.user, token


class BearerScheme(OpenApiAuthenticationExtension):
    target_class = BearerAuthentication
    name = "bearerAuth"
    priority = 1

    def get_security_definition(self, auto_schema: Any) -> dict[str, str]:
        return {"type": "http", "scheme": "bearer"}


class JSONParser(parsers.JSONParser):
    def parse(self, *args: Any, **kwargs: Any) -> Any:
        try:
            body = super().parse(*args, **kwargs)
            values = _count_values(body)
        except RecursionError as error:
            raise exceptions.ParseError(_("This JSON is nested too deeply.")) from error
        if values > MAX_JSON_VALUES:
            text = _("This JSON has %(count)s values. A request may have %(limit)s.")
            raise exceptions.ParseError(
                text % {"count": f"{values:,}", "limit": f"{MAX_JSON_VALUES:,}"}
            )
        return body


def _count_values(value: Any) -> int:
    """Counts lists and objects too, since each is validated."""
    inner = value.values() if isinstance(value, dict) else value if isinstance(value, list) else ()
    return 1 + sum(map(_count_values, inner))


class Pages(pagination.PageNumberPagination):
    page_size = 100
    page_size_query_param = "page_size"
    max_page_size = 1000


class TextsField(serializers.DictField):
    """One text by language: `{"en": ..., "zh": ...}`."""

    def __init__(self, *, max_length: int, **options: Any) -> None:
        child = serializers.CharField(allow_blank=True, max_length=max_length)
        super().__init__(child=child, validators=[_validate_languages], **options)


def _validate_languages(texts: dict[str, str]) -> None:
    for language in texts:
        validate_language(language)


class APIView(GenericAPIView):
    authentication_classes = [BearerAuthentication, authentication.SessionAuthentication]
    parser_classes: Sequence[Any] = [JSONParser, parsers.FormParser, parsers.MultiPartParser]
    pagination_class: type[pagination.BasePagination] | None = Pages


class ProjectAPIView(APIView):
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

    def validated(
        self, shape: type[serializers.Serializer] | None = None, data: Any = None
    ) -> dict[str, Any]:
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
    if isinstance(error, exceptions.ValidationError):
        return Response(_first_errors(error.detail), 400)
    if (refusal := refusal_for(error)) is None:
        return exception_handler(error, context)
    version = {"version": error.version} if isinstance(error, ConflictError) else {}
    return Response({"detail": refusal.message, **version}, refusal.status, headers=refusal.headers)


def _first_errors(detail: Any) -> Any:
    """A serializer's first `MAX_LISTED` errors in their usual shape, and how many more it has."""
    count = 0

    def kept(errors: Any) -> Any:
        nonlocal count
        if isinstance(errors, dict):
            return {str(key)[:LONGEST_ERROR]: own for key in errors if (own := kept(errors[key]))}
        if isinstance(errors, list):  # A valid item's empty place shows which item is meant.
            listed = [(count < MAX_LISTED, kept(each)) for each in errors]
            return [own for is_listed, own in listed if is_listed]
        count += 1
        return str(errors)[:LONGEST_ERROR] if count <= MAX_LISTED else None

    first = kept(detail)
    if count <= MAX_LISTED:
        return first
    by_field = first if isinstance(first, dict) else {"non_field_errors": first}
    return by_field | {"more_errors": count - MAX_LISTED}
