"""Posts to outside services, with a deadline, and tries again after a transient failure."""

from __future__ import annotations

import ipaddress
import json
import math
import multiprocessing
import time
from collections.abc import Callable, Sequence
from multiprocessing.pool import ThreadPool
from typing import TYPE_CHECKING, Any, TypeVar
from urllib.parse import urlsplit

import tenacity

from earmark.errors import InputError

if TYPE_CHECKING:
    import httpx  # At the top, it would add a tenth of a second to every command and job.

CONNECT_SECONDS = 15
LONGEST_WAIT = 300

Result = TypeVar("Result")


class TransientError(Exception):
    """The same request may work later. `wait` is the pause that the service asked for."""

    backoff: Sequence[float] = (1, 2, 4, 8, 16, 32)  # Outlasts a limit per minute.

    def __init__(self, reason: str, wait: float = 0) -> None:
        super().__init__(reason)
        self.wait = wait

    def final_error(self, service: str) -> InputError:
        """What to raise when the retries are used up."""
        return InputError(
            "%(service)s is busy or out of reach (%(reason)s). Its answers so far are kept: "
            "try again later to go on.",
            service=service,
            reason=str(self),
        )


class UnreachableError(TransientError):
    """No connection was made."""

    backoff = (0.5, 1, 2, 4, 8)


class FaultError(TransientError):
    """The server got the request, and failed on it or did not finish in time."""

    backoff = UnreachableError.backoff


def is_loopback(url: str) -> bool:
    """Whether the address is one by which a machine reaches itself."""
    host = urlsplit(url).hostname or ""
    try:
        return ipaddress.ip_address(host).is_loopback
    except ValueError:
        return host == "localhost"


def is_public(url: str) -> bool:
    """Whether the address is on the internet, as against this machine or its own network."""
    host = urlsplit(url).hostname or ""
    try:
        return ipaddress.ip_address(host).is_global
    except ValueError:
        return "." in host and not host.endswith((".local", ".lan", ".internal", ".localhost"))


def client_for(url: str) -> httpx.Client:
    """A client that uses the environment's proxy, unless the address is this machine's."""
    import httpx

    limits = httpx.Limits(max_connections=None)
    try:
        return httpx.Client(trust_env=not is_loopback(url), limits=limits, follow_redirects=True)
    except (ImportError, ValueError):  # Its message may quote the proxy's password.
        raise InputError(
            "The proxy in ALL_PROXY, HTTPS_PROXY or HTTP_PROXY cannot be used. Its address must "
            "start with http://, https:// or socks5://, and SOCKS needs the package socksio."
        ) from None


def post(client: httpx.Client, url: str, seconds: float, **request: Any) -> httpx.Response:
    """The whole response, of any status. Raises a `TransientError` if it takes over `seconds`.

    httpx limits only the pause between two bytes, which a keep-alive resets. So another thread
    reads the response, and hangs up at its first byte after the deadline.
    """
    import httpx

    deadline = time.monotonic() + seconds
    timeout = httpx.Timeout(seconds, connect=min(CONNECT_SECONDS, seconds / 2))

    def receive() -> httpx.Response:
        body = bytearray()
        with client.stream("POST", url, timeout=timeout, **request) as response:
            for chunk in response.iter_raw():
                if time.monotonic() > deadline:
                    raise httpx.ReadTimeout("")
                body += chunk
        return httpx.Response(response.status_code, headers=response.headers, content=bytes(body))

    try:
        with ThreadPool(1) as pool:
            return pool.apply_async(receive).get(seconds)
    except (multiprocessing.TimeoutError, httpx.ReadTimeout):
        raise FaultError(f"timeout = {seconds:g}") from None
    # Only the kind of error is passed on: its text can quote a header, and so the key.
    except (httpx.ConnectError, httpx.ConnectTimeout, httpx.ProxyError) as error:
        raise UnreachableError(type(error).__name__) from None
    except httpx.RequestError as error:
        raise FaultError(type(error).__name__) from None


def json_of(data: bytes) -> Any:
    """The JSON value, or None if the data is something else."""
    try:
        return json.loads(data)
    except (ValueError, RecursionError):
        return None


def retry_after(response: httpx.Response) -> float:
    try:
        return float(response.headers.get("Retry-After", 0))
    except ValueError:
        return 0


def with_retries(service: str, request: Callable[[], Result]) -> Result:
    """Repeats the request after each `TransientError`, with the pauses of that error's kind."""
    retrying = tenacity.Retrying(
        retry=tenacity.retry_if_exception_type(TransientError),
        wait=_pause,
        stop=lambda state: state.upcoming_sleep > LONGEST_WAIT,
        reraise=True,
    )
    try:
        return retrying(request)
    except TransientError as error:
        raise error.final_error(service) from error


def _pause(state: tenacity.RetryCallState) -> float:
    """Seconds until the next try, which are infinite once the retries are used up."""
    error: Any = state.outcome and state.outcome.exception()
    if state.attempt_number > len(error.backoff):
        return math.inf
    return max(error.wait, error.backoff[state.attempt_number - 1])
