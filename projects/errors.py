"""Turns expected errors into translated messages and HTTP statuses."""

import errno
import re
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from typing import NamedTuple

from django.conf import settings
from django.core.exceptions import PermissionDenied, RequestDataTooBig, ValidationError
from django.db import OperationalError
from django.forms import BaseForm
from django.utils.translation import gettext

from earmark.errors import InputError
from earmark.messages import Message, shortened
from earmark.runtime.installation import explain_missing
from projects.versions import ConflictError

_BUSY = re.compile("database is locked|deadlock detected|lock timeout")
_DISK_FAULT = re.compile("disk is full|No space left|disk I/O error|readonly database")
_DISK_ERRNOS = (errno.ENOSPC, errno.EDQUOT, errno.EFBIG, errno.EIO, errno.EROFS)


class StepRequiredError(PermissionDenied):
    """Work is refused until the member has been through `page`, where their browser then goes."""

    def __init__(self, message: str, *, page: str) -> None:
        super().__init__(message)
        self.page = page


class BusyError(InputError):
    """Nothing is wrong with the input, but the server cannot take it now."""


def explain(error: Message | ValidationError) -> str:
    """The error's message in the current language."""
    if isinstance(error, ValidationError):
        return " ".join(explain_first(error.messages))
    return error.text(gettext)


def explain_first(problems: Iterable[Message | str]) -> list[str]:
    """The first twenty in the current language, and how many more there are."""
    return [each if isinstance(each, str) else explain(each) for each in shortened(problems)]


@contextmanager
def errors_shown_on(form: BaseForm) -> Iterator[None]:
    """Catches an input error and adds it to `form`, for the view to render after the block."""
    try:
        yield
    except ConflictError:
        raise  # It has a page of its own.
    except (InputError, ValidationError) as error:
        form.add_error(None, explain(error))


class Refusal(NamedTuple):
    status: int
    message: str
    headers: dict[str, str] | None = None


def refusal_for(error: BaseException) -> Refusal | None:
    """The status and message for bad input, a busy database or a full disk; None for a bug."""
    error = explain_missing(error) or error
    database_says = str(error) if isinstance(error, OperationalError) else ""
    if isinstance(error, BusyError):
        return Refusal(503, explain(error), {"Retry-After": "30"})
    if isinstance(error, InputError | ValidationError):
        return Refusal(409 if isinstance(error, ConflictError) else 400, explain(error))
    if isinstance(error, RequestDataTooBig):
        text = gettext("This is too much text for one request. The limit is %(limit).1f MB.")
        return Refusal(413, text % {"limit": (settings.DATA_UPLOAD_MAX_MEMORY_SIZE or 0) / 1024**2})
    if _BUSY.search(database_says):
        text = gettext("The server is busy, so this was not saved. Try again in a moment.")
        return Refusal(503, text, {"Retry-After": "2"})
    if _DISK_FAULT.search(database_says) or getattr(error, "errno", None) in _DISK_ERRNOS:
        text = gettext(
            "The server's disk is full or cannot be written, so this was not saved. Try again once "
            "there is room."
        )
        return Refusal(507, text)
    return None
