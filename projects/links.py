from urllib.parse import urlsplit

from django.conf import settings
from django.http import HttpRequest


def link_for_others(request: HttpRequest, path: str) -> str:
    """An admin may sit at the server itself, whose loopback address is of no use to anyone else."""
    link = request.build_absolute_uri(path)
    is_local = urlsplit(link).hostname in ("localhost", "127.0.0.1", "::1")
    return settings.PUBLIC_ORIGIN + path if is_local and settings.PUBLIC_ORIGIN else link
