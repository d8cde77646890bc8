"""Optimistic locking: refuses a write from a page that no longer shows what is stored.

A page sends back the version of what it showed. A request without one is never refused.
"""

import hashlib
import json

from django.forms import BaseForm
from django.http import HttpRequest

from earmark.errors import InputError


class ConflictError(InputError):
    """A write from an outdated page. Repeating it with `version`, the current one, overwrites."""

    def __init__(self, template: str, /, *, version: object, **details: object) -> None:
        super().__init__(template, **details)
        self.version = version


def is_outdated(sent: object, current: object) -> bool:
    return sent not in (None, "") and str(sent) != str(current)


def digest_of(values: object) -> str:
    return hashlib.sha256(json.dumps(values, sort_keys=True, default=str).encode()).hexdigest()[:32]


def require_current(request: HttpRequest, *forms: BaseForm, also: object = None) -> None:
    """Raises `ConflictError` if the forms' initial data has changed since the page was shown.

    `also` is other data on the page to compare. The template must include forms/version.html.
    """
    shown = [{field.name: field.initial for field in form} for form in forms]
    version, sent = digest_of([shown, also]), request.POST.get("version")
    request.version = version  # type: ignore[attr-defined]
    if is_outdated(sent, version) and any(form.has_changed() for form in forms):
        raise ConflictError("This was changed while your page was open.", version=version)
