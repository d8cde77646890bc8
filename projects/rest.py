"""Authentication, parsing and paging for DRF. Its views import this, so it cannot import them."""

from typing import Any

from django.utils.translation import gettext as _
from drf_spectacular.extensions import OpenApiAuthenticationExtension
from rest_framework import authentication, exceptions, pagination, parsers, serializers

from projects.accounts.tokens import find_token
from projects.languages import validate_language
from projects.models import Token, User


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
            return super().parse(*args, **kwargs)
        except RecursionError as error:
            raise exceptions.ParseError(_("This JSON is nested too deeply.")) from error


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
