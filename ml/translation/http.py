"""Calls a translation service, and retries transient failures with exponential backoff."""

import time
from collections.abc import Callable
from typing import Any, TypeVar

import httpx

from ml.errors import InputError

ATTEMPTS = 7  # The waits double from one second, so these outlast a limit that is per minute.
LONGEST_WAIT = 300
TIMEOUT = httpx.Timeout(180, connect=15)

Result = TypeVar("Result")


class TransientError(Exception):
    """The same request may work later."""

    def __init__(self, reason: str, wait: float = 0) -> None:
        super().__init__(reason)
        self.wait = wait


def with_retries(service: str, request: Callable[[], Result]) -> Result:
    attempt = 0
    while True:
        try:
            return request()
        except TransientError as error:
            wait = max(error.wait, 2**attempt)
            attempt += 1
            if attempt == ATTEMPTS or wait > LONGEST_WAIT:
                raise unavailable(service, str(error)) from error
            time.sleep(wait)


def unavailable(service: str, reason: str) -> InputError:
    return InputError(
        "%(service)s is busy or out of reach (%(reason)s). What was translated is "
        "kept: start the translation again later to go on.",
        service=service,
        reason=reason,
    )


def post(client: httpx.Client, url: str, **request: Any) -> tuple[httpx.Response, dict[str, Any]]:
    """The response with its JSON object, which is empty if it sent anything else."""
    try:
        response = client.post(url, **request)
    except httpx.TransportError as error:
        # Only the kind of error: its text can quote a header, and so the key.
        raise TransientError(type(error).__name__) from None
    if response.status_code == 408 or response.is_server_error:
        raise TransientError(f"HTTP {response.status_code}", retry_after(response))
    try:
        body = response.json()
    except ValueError:
        body = None
    return response, body if isinstance(body, dict) else {}


def retry_after(response: httpx.Response) -> float:
    try:
        return float(response.headers.get("Retry-After", 0))
    except ValueError:
        return 0
