"""Shows a new link or token after a redirect, so that reloading the page makes no second one.

The secret waits in a signed cookie for a few minutes, since the database keeps only its hash.
"""

from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect

COOKIE, SECONDS = "earmark_new_secret", 300


def redirect_to_secret(request: HttpRequest, secret: str) -> HttpResponse:
    response = redirect(f"{request.path}?new")
    response.set_signed_cookie(
        COOKIE,
        secret,
        salt=_salt(request),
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
    return request.get_signed_cookie(COOKIE, "", _salt(request), SECONDS) or ""


def _salt(request: HttpRequest) -> str:
    return f"{request.user.pk}:{request.path}"
