"""Tags each log line with the request or job that it belongs to."""

import logging
from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import ContextVar

_context: ContextVar[str] = ContextVar("log_context", default="-")


@contextmanager
def log_context(tag: str) -> Iterator[None]:
    earlier = _context.set(tag)
    try:
        yield
    finally:
        _context.reset(earlier)


class ContextFilter(logging.Filter):
    def filter(self, record: logging.LogRecord) -> bool:
        # Django logs a failed response after the middleware has returned, but passes the request.
        record.context = getattr(getattr(record, "request", None), "log_tag", _context.get())
        return True
