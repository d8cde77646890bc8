"""The process in which a worker runs one attempt: `python -m projects.jobs.child JOB ATTEMPT`."""

import os
import sys

import django
from django.utils.module_loading import import_string

from earmark.runtime.processes import collect_garbage_seldom, kill_descendants, when_parent_ends


def _exit_with_children() -> None:
    kill_descendants(os.getpid())  # Such as a captioner's command, which may hold a GPU.
    os._exit(1)


if __name__ == "__main__":
    when_parent_ends(_exit_with_children)
    os.environ["EARMARK_IN_WORKER"] = "1"  # Tells training to leave a core free.
    collect_garbage_seldom()
    django.setup()
    import_string("projects.jobs.attempts.JobAttempt")(*map(int, sys.argv[1:])).run()
