import os

import torch

from projects.models import Worker
from projects.priority import take_low_priority


def lower_priority() -> None:
    """If a server is running, lowers this process's priority and leaves one core free.

    That costs little: torch's threads all stall whenever one of them is preempted.
    """
    if os.environ.get("EARMARK_IN_WORKER") or Worker.alive().exists():
        torch.set_num_threads(max(1, min(torch.get_num_threads(), _cores() - 1)))
        take_low_priority()


def _cores() -> int:
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1
