from urllib.parse import urlsplit

from django.conf import settings
from django.http import HttpRequest


def link_for_others(request: HttpRequest, path: str) -> str:
    """The absolute URL of `path`, with the public origin in place of a loopback address."""
    link = request.build_absolute_uri(path)
    is_local = urlsplit(link).hostname in ("localhost", "127.0.0.1", "::1")
    return settings.PUBLIC_ORIGIN + path if is_local and settings.PUBLIC_ORIGIN else link
