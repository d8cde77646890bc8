"""The Celery workers that `earmark serve` starts and restarts."""

import logging
import threading
from collections.abc import Iterator
from contextlib import contextmanager

from projects.models import Queue
from projects.processes import start_child

logger = logging.getLogger(__name__)

# Two workers, so that a training run never holds up an import.
JOBS_AT_ONCE = {Queue.SHORT: 3, Queue.LONG: 1}


@contextmanager
def embedded_workers() -> Iterator[None]:
    stop = threading.Event()
    supervisors = [threading.Thread(target=_keep_alive, args=(queue, stop)) for queue in Queue]
    for supervisor in supervisors:
        supervisor.start()
    try:
        yield
    finally:
        stop.set()
        for supervisor in supervisors:
            supervisor.join()


def _keep_alive(queue: Queue, stop: threading.Event) -> None:
    options = ["--with-parent", "--queue", queue.value, "--jobs", JOBS_AT_ONCE[queue]]
    while not stop.wait(1):  # The wait lets the first pages have the processor.
        with start_child("webapp", "worker", *options) as worker:
            while worker.poll() is None and not stop.wait(0.5):
                pass
        if not stop.is_set():
            logger.warning("The %s worker ended with %s; restarting it", queue, worker.returncode)
