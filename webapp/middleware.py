import logging
import secrets
from collections.abc import Callable

from django.contrib import messages
from django.core.exceptions import RequestDataTooBig
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect, render
from django.template.loader import render_to_string
from django.utils.deprecation import MiddlewareMixin
from django.utils.http import url_has_allowed_host_and_scheme
from django.utils.translation import gettext as _
from django.views import defaults

from ml.errors import InputError
from projects.access import DeactivatedError
from projects.accounts.throttle import WINDOW, TooManyAttemptsError
from projects.errors import (
    RETRY_SECONDS,
    busy_message,
    disk_full_message,
    explain,
    is_database_busy,
    is_disk_full,
    too_large_message,
)
from projects.logs import log_context
from projects.versions import ConflictError
from projects.write_lock import announce_write

logger = logging.getLogger(__name__)

Handler = Callable[[HttpRequest], HttpResponse]


def tag_request(get_response: Handler) -> Handler:
    """Gives each request an id, which its log lines and its response both carry."""

    def tagged(request: HttpRequest) -> HttpResponse:
        request_id = secrets.token_hex(6)
        request.log_tag = tag = f"request={request_id}"  # type: ignore[attr-defined]
        with log_context(tag):
            response = get_response(request)
            # The route and not the path, which may hold a secret link.
            if match := request.resolver_match:
                logger.debug("%s %s %s", request.method, match.view_name, response.status_code)
        response["X-Request-ID"] = request_id
        return response

    return tagged


def announce_writes(get_response: Handler) -> Handler:
    """Makes imports and snapshots leave room for the requests that write."""

    def announced(request: HttpRequest) -> HttpResponse:
        if request.method not in ("GET", "HEAD", "OPTIONS"):
            announce_write()
        return get_response(request)

    return announced


class ExplainErrors(MiddlewareMixin):
    """Lets pages leave to one place the errors that need nothing but telling."""

    def process_exception(self, request: HttpRequest, error: Exception) -> HttpResponse | None:
        back = request.headers.get("Referer", "")
        back = back if url_has_allowed_host_and_scheme(back, request.get_host()) else ""
        if isinstance(error, ConflictError):
            return _conflict(request, error, back or request.path)
        if isinstance(error, InputError):
            if request.method == "POST" and back:
                messages.error(request, explain(error))
                return redirect(back)
            return refusal(request, 400, explain(error))
        if isinstance(error, DeactivatedError):
            return refusal(request, 404, str(error))
        if is_database_busy(error):
            return _busy(request)
        if isinstance(error, TooManyAttemptsError):
            response = refusal(request, 429, _("Too many attempts. Try again in 15 minutes."))
            response["Retry-After"] = WINDOW.seconds
            return response
        if is_disk_full(error):
            return refusal(request, 507, disk_full_message())
        return None


def refusal(request: HttpRequest, status: int, reason: str) -> HttpResponse:
    return render(request, "refusal.html", {"reason": reason}, status=status)


def _conflict(request: HttpRequest, error: ConflictError, back: str) -> HttpResponse:
    fields = [
        (name, value, name != "next" and (" " in value or not value.isascii()))
        for name in request.POST.keys() - {"csrfmiddlewaretoken", "version"}
        for value in request.POST.getlist(name)
    ]
    fields.append(("version", str(error.version), False))
    context = {"reason": explain(error), "fields": fields, "back": back}
    return render(request, "conflict.html", context, status=409)


def _busy(request: HttpRequest) -> HttpResponse:
    """Reloading this page sends its form again."""
    response = refusal(request, 503, busy_message())
    response["Retry-After"] = RETRY_SECONDS
    return response


def bad_request(request: HttpRequest, exception: Exception) -> HttpResponse:
    """Django's handler for what it refuses before any view runs."""
    if isinstance(exception, RequestDataTooBig):
        page = render_to_string("refusal.html", {"reason": too_large_message()})
        return HttpResponse(page, status=413)
    return defaults.bad_request(request, exception)
