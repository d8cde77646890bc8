"""What many pages share: paging, links for other people, and secrets that are shown once."""

import zlib
from typing import Any
from urllib.parse import urlsplit

from django.conf import settings
from django.core.paginator import Page, Paginator
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect
from django.utils.crypto import get_random_string

SECRET_SECONDS = 300


def page_of(request: HttpRequest, rows: Any, size: int = 50) -> Page[Any]:
    """The page that the query string asks for; pager.html shows the way to the others."""
    return Paginator(rows, size).get_page(request.GET.get("page"))


def link_for_others(request: HttpRequest, path: str) -> str:
    """The absolute URL of `path`, with the public origin in place of a loopback address."""
    link = request.build_absolute_uri(path)
    return settings.PUBLIC_ORIGIN + path if is_loopback(link) and settings.PUBLIC_ORIGIN else link


def is_loopback(link: str) -> bool:
    return urlsplit(link).hostname in ("localhost", "127.0.0.1", "::1")


def redirect_to_secret(request: HttpRequest, secret: str) -> HttpResponse:
    """Shows a new link or token after a redirect, so that reloading makes no second one.

    The secret waits in a signed cookie for a few minutes, since the database keeps only its hash.
    """
    nonce = get_random_string(8)  # So that an older tab never shows a newer secret as its own.
    response = redirect(f"{request.path}?new={nonce}")
    response.set_signed_cookie(
        _cookie_name(request),
        secret,
        salt=_salt(request, nonce),
        max_age=SECRET_SECONDS,
        path=request.path,
        secure=request.is_secure(),
        httponly=True,
        samesite="Strict",
    )
    return response


def new_secret_for(request: HttpRequest) -> str:
    """What this person has just made on this page, or nothing."""
    if request.method != "GET" or "new" not in request.GET:
        return ""
    salt = _salt(request, request.GET["new"])
    return request.get_signed_cookie(_cookie_name(request), "", salt, SECRET_SECONDS) or ""


def _cookie_name(request: HttpRequest) -> str:
    """A name for each page, since a browser also sends the cookies of the pages above it."""
    return f"earmark_new_secret_{zlib.crc32(request.path.encode()):x}"


def _salt(request: HttpRequest, nonce: str) -> str:
    return f"{request.user.pk}:{request.path}:{nonce}"
