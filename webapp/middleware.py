import logging
import secrets
from collections.abc import Callable

from django.contrib import messages
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect, render
from django.utils.deprecation import MiddlewareMixin
from django.utils.http import url_has_allowed_host_and_scheme
from django.utils.translation import gettext as _

from ml.errors import InputError
from projects.accounts.throttle import WINDOW, TooManyAttemptsError
from projects.errors import disk_full_message, explain, is_disk_full
from projects.logs import log_context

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
    """Lets pages leave to one place the errors that need nothing but telling."""

    def process_exception(self, request: HttpRequest, error: Exception) -> HttpResponse | None:
        if isinstance(error, InputError):
            back = request.headers.get("Referer", "")
            is_ours = url_has_allowed_host_and_scheme(back, request.get_host())
            if request.method == "POST" and is_ours:
                messages.error(request, explain(error))
                return redirect(back)
            return refusal(request, 400, explain(error))
        if isinstance(error, TooManyAttemptsError):
            response = refusal(request, 429, _("Too many attempts. Try again in 15 minutes."))
            response["Retry-After"] = WINDOW.seconds
            return response
        if is_disk_full(error):
            return refusal(request, 507, disk_full_message())
        return None


def refusal(request: HttpRequest, status: int, reason: str) -> HttpResponse:
    return render(request, "refusal.html", {"reason": reason}, status=status)
