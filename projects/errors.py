"""Brings an `InputError` to the person who can put it right, in their language."""

import errno
from collections.abc import Iterator
from contextlib import contextmanager

from django.conf import settings
from django.core.exceptions import ValidationError
from django.db import OperationalError
from django.forms import BaseForm
from django.utils.translation import gettext

from ml.errors import InputError
from projects.versions import ConflictError

RETRY_SECONDS = 2


def explain(error: InputError | ValidationError) -> str:
    if isinstance(error, ValidationError):
        return " ".join(error.messages)
    details = {
        key: explain(value) if isinstance(value, InputError) else value
        for key, value in error.details.items()
    }
    return gettext(error.template) % details


@contextmanager
def errors_shown_on(form: BaseForm) -> Iterator[None]:
    """The view carries on after the block, so the form comes back with what was typed."""
    try:
        yield
    except ConflictError:
        raise  # It has a page of its own.
    except (InputError, ValidationError) as error:
        form.add_error(None, explain(error))


def is_disk_full(error: BaseException) -> bool:
    """Whether a write failed for lack of room, or for any other fault of the disk."""
    if isinstance(error, OSError):
        return error.errno in (errno.ENOSPC, errno.EDQUOT, errno.EFBIG, errno.EIO, errno.EROFS)
    causes = ("disk is full", "No space left", "disk I/O error", "readonly database")
    return isinstance(error, OperationalError) and any(words in str(error) for words in causes)


def disk_full_message() -> str:
    return gettext(
        "The server's disk is full or cannot be written, so this was not saved. Try again once "
        "there is room."
    )


def is_database_busy(error: BaseException) -> bool:
    causes = ("database is locked", "deadlock detected", "lock timeout")
    return isinstance(error, OperationalError) and any(words in str(error) for words in causes)


def busy_message() -> str:
    return gettext("The server is busy, so this was not saved. Try again in a moment.")


def too_large_message() -> str:
    limit = (settings.DATA_UPLOAD_MAX_MEMORY_SIZE or 0) / 1024**2
    return gettext("This is too much text for one request. The limit is %(limit).1f MB.") % {
        "limit": limit
    }
