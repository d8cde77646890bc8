"""The Celery app. Without Redis, its messages are files in the data folder."""

import os
import socket
import ssl
import threading
import time
import uuid
from pathlib import Path
from typing import Any

from celery import Celery, signals
from django.conf import settings
from kombu.transport import filesystem
from kombu.utils.json import dumps

from earmark.runtime.folders import cache_folder
from projects.jobs.worker import keep_cleaning_up, keep_sweeping, run_job, stopping
from projects.models import Worker


class Channel(filesystem.Channel):
    # For broadcasts kombu keeps routing tables in files, and one that a full disk left empty would
    # stop every worker for good. Jobs go straight to their queue, and need none.
    supports_fanout = False

    def _put(self, queue: str, payload: Any, **kwargs: Any) -> None:  # type: ignore[override]
        """Renames each message into place: kombu's own writer lets readers take half of one."""
        path = Path(self.data_folder_out, f"{time.time_ns()}_{uuid.uuid4()}.{queue}.msg")
        partial = path.with_suffix(".partial")
        partial.write_text(dumps(payload), encoding="utf-8")
        partial.replace(path)


class Transport(filesystem.Transport):
    Channel = Channel


app = Celery("earmark", fixups=[])
app.set_default()
app.task(run_job, name="earmark.run_job")
app.conf.update(
    task_ignore_result=True,
    # A message is acknowledged as its job starts. Lost ones are sent again from the job's row.
    task_acks_late=False,
    worker_prefetch_multiplier=1,
    worker_enable_remote_control=False,
    worker_redirect_stdouts=False,
    broker_connection_retry_on_startup=True,
    broker_connection_max_retries=None,
)
if settings.REDIS_URL:
    app.conf.broker_url = settings.REDIS_URL
    if settings.REDIS_URL.startswith("rediss:"):  # Celery's default is to trust any certificate.
        app.conf.broker_use_ssl = {"ssl_cert_reqs": ssl.CERT_REQUIRED, "ssl_check_hostname": True}
    app.conf.broker_transport_options = {
        "global_keyprefix": settings.QUEUE_PREFIX,
        "socket_connect_timeout": 2,
        "max_retries": 0,  # A page does not wait for Redis to come back.
    }
else:
    _messages = str(cache_folder("broker"))
    app.conf.broker_url = "filesystem://localhost"
    app.conf.broker_transport = "webapp.celery:Transport"
    app.conf.broker_transport_options = {
        "data_folder_in": _messages,
        "data_folder_out": _messages,
        "polling_interval": 0.2,
    }

WORKER_NAME = f"{socket.gethostname()}:{os.getpid()}"


@signals.setup_logging.connect
def keep_djangos_logging(**kwargs: Any) -> None:
    """Celery replaces the logging set-up unless something listens to this signal."""


@signals.worker_ready.connect
def start_sweeping(**kwargs: Any) -> None:
    arguments = (WORKER_NAME, list(app.amqp.queues.consume_from))
    threading.Thread(target=keep_sweeping, args=arguments, daemon=True).start()
    threading.Thread(target=keep_cleaning_up, daemon=True).start()


@signals.worker_shutting_down.connect
def unregister_worker(**kwargs: Any) -> None:
    stopping.set()
    Worker.objects.filter(name=WORKER_NAME).delete()
