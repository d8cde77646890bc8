import os

import torch

from projects.models import Worker
from projects.priority import take_low_priority


def make_room_for_raters() -> None:
    """Beside a server, takes low priority and leaves it a core. Alone, keeps every core.

    This costs less than it seems: torch's threads wait for each other whenever one is pushed aside.
    """
    if os.environ.get("EARMARK_IN_WORKER") or Worker.alive().exists():
        torch.set_num_threads(max(1, min(torch.get_num_threads(), _cores() - 1)))
        take_low_priority()


def _cores() -> int:
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1
