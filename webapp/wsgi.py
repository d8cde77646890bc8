import os
import sys
from collections.abc import Iterable
from wsgiref.types import StartResponse, WSGIEnvironment

from django.conf import settings
from django.core.wsgi import get_wsgi_application
from django.db import connection

from earmark.runtime.processes import collect_garbage_seldom

os.environ.setdefault("DJANGO_SETTINGS_MODULE", "webapp.settings")
_django = get_wsgi_application()
if connection.vendor == "sqlite":
    # Mapping the file spares a search one system call for every page that it reads. Commands and
    # jobs do without: they read everything once, and all of it would count as their memory.
    connection.settings_dict["OPTIONS"]["init_command"] += "; PRAGMA mmap_size=1000000000"
collect_garbage_seldom()  # Building a query makes hundreds of short-lived objects.
# While one request computes, the others wait this long for Python's global lock after every query
# and every read. With the usual 5 ms, that added up to most of a second for a clip and its submit.
sys.setswitchinterval(0.001)


def application(environ: WSGIEnvironment, start_response: StartResponse) -> Iterable[bytes]:
    """Under a prefix such as /captions/, works whether or not the proxy has taken it off."""
    prefix = settings.FORCE_SCRIPT_NAME
    if prefix and environ["PATH_INFO"].startswith(f"{prefix}/"):
        environ["PATH_INFO"] = environ["PATH_INFO"].removeprefix(prefix)
    return _django(environ, start_response)
