import logging
import secrets
from collections.abc import Callable

from django.contrib import messages
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect, render
from django.template.loader import render_to_string
from django.utils.deprecation import MiddlewareMixin
from django.utils.http import url_has_allowed_host_and_scheme
from django.utils.translation import gettext as _
from django.views import defaults

from earmark.errors import InputError
from projects.access import DeactivatedError
from projects.accounts.throttle import WINDOW, TooManyAttemptsError
from projects.errors import Refusal, explain, refusal_for
from projects.logs import log_context
from projects.versions import ConflictError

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


class ExplainErrors(MiddlewareMixin):
    """Turns expected errors from any page into a message or an error page."""

    def process_exception(self, request: HttpRequest, error: Exception) -> HttpResponse | None:
        back = request.headers.get("Referer", "")
        back = back if url_has_allowed_host_and_scheme(back, request.get_host()) else ""
        if isinstance(error, ConflictError):
            return _conflict(request, error, back or request.path)
        if isinstance(error, InputError) and request.method == "POST" and back:
            messages.error(request, explain(error))
            return redirect(back)
        if isinstance(error, DeactivatedError):
            return _refusal_page(request, Refusal(404, str(error)))
        if isinstance(error, TooManyAttemptsError):
            reason = _("Too many attempts. Try again in 15 minutes.")
            return _refusal_page(
                request, Refusal(429, reason, {"Retry-After": str(WINDOW.seconds)})
            )
        refusal = refusal_for(error)
        return refusal and _refusal_page(request, refusal)


def _refusal_page(request: HttpRequest | None, refusal: Refusal) -> HttpResponse:
    page = render_to_string("refusal.html", {"reason": refusal.message}, request)
    return HttpResponse(page, status=refusal.status, headers=refusal.headers)


def _conflict(request: HttpRequest, error: ConflictError, back: str) -> HttpResponse:
    fields = [
        (name, value, name != "next" and (" " in value or not value.isascii()))
        for name in request.POST.keys() - {"csrfmiddlewaretoken", "version"}
        for value in request.POST.getlist(name)
    ]
    fields.append(("version", str(error.version), False))
    context = {"reason": explain(error), "fields": fields, "back": back}
    return render(request, "conflict.html", context, status=409)


def bad_request(request: HttpRequest, exception: Exception) -> HttpResponse:
    """The handler400: explains a request that Django refuses before any view runs."""
    refusal = refusal_for(exception)
    return _refusal_page(None, refusal) if refusal else defaults.bad_request(request, exception)
