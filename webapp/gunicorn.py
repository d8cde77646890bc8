"""Settings for a deployed site: `gunicorn --config python:webapp.gunicorn`."""

import gc
import os

from django.core.files.storage import storages
from django.utils.module_loading import import_string

from webapp.site import open_site

wsgi_app = "webapp.wsgi:application"
workers = int(os.environ.get("WEB_CONCURRENCY", 2))
threads = 8  # With threads, a long upload is not taken for a hung process.
keepalive = 130  # Longer than a proxy waits, so that no request meets a closing connection.
control_socket_disable = True


def on_starting(server: object) -> None:
    open_site()
    import_string("webapp.commands.serving.print_start_message")()
    # Loaded before the workers fork, or each thread of each would load them for its first request.
    import_string("webapp.urls.urlpatterns")
    storages["default"]
    gc.freeze()  # Walking all that again would hold up every thread of a worker.
