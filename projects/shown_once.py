"""Shows a new link or token after a redirect, so that reloading the page makes no second one.

The secret waits in a signed cookie for a few minutes, since the database keeps only its hash.
"""

import zlib

from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect
from django.utils.crypto import get_random_string

SECONDS = 300


def redirect_to_secret(request: HttpRequest, secret: str) -> HttpResponse:
    nonce = get_random_string(8)  # So that an older tab never shows a newer secret as its own.
    response = redirect(f"{request.path}?new={nonce}")
    response.set_signed_cookie(
        _cookie_name(request),
        secret,
        salt=_salt(request, nonce),
        max_age=SECONDS,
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
    return request.get_signed_cookie(_cookie_name(request), "", salt, SECONDS) or ""


def _cookie_name(request: HttpRequest) -> str:
    """A name for each page, since a browser also sends the cookies of the pages above it."""
    return f"earmark_new_secret_{zlib.crc32(request.path.encode()):x}"


def _salt(request: HttpRequest, nonce: str) -> str:
    return f"{request.user.pk}:{request.path}:{nonce}"
