import os

import torch

from projects.models import Worker


def leave_a_core_free() -> None:
    """If a server is running, keeps torch to one thread fewer than there are cores.

    That costs little: torch's threads all stall whenever one of them is preempted. The process
    keeps its CPU priority, or on a busy machine it would starve while it holds the database's lock.
    """
    if os.environ.get("EARMARK_IN_WORKER") or Worker.alive().exists():
        torch.set_num_threads(max(1, min(torch.get_num_threads(), _cores() - 1)))


def _cores() -> int:
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1
