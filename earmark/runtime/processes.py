"""Child processes that run this same code, and do not outlive their parent."""

import gc
import os
import subprocess
import sys
import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

import psutil


def child_command(module: str, *arguments: object) -> tuple[list[str], dict[str, str]]:
    """The command line of `python -m module`, and the environment in which it finds this code."""
    root = str(Path(__file__).parents[2])
    search_path = os.pathsep.join(filter(None, [root, os.environ.get("PYTHONPATH")]))
    # Without -P, a folder named `ml` in the working directory would be imported.
    command = [sys.executable, "-P", "-m", module, *map(str, arguments)]
    return command, os.environ | {"PYTHONPATH": search_path}


def start_child(module: str, *arguments: object, **environment: str) -> subprocess.Popen[bytes]:
    """Runs `python -m module`. Leaving a `with` block on the result tells the child to end."""
    command, inherited = child_command(module, *arguments)
    return subprocess.Popen(
        command,
        env=inherited | environment,
        stdin=subprocess.PIPE,
        start_new_session=True,  # Ctrl-C is for the parent, which stops its children in order.
    )


def when_parent_ends(react: Callable[[], object]) -> None:
    """Calls `react` in a thread once the parent ends, even by kill -9: that closes stdin."""
    # On Windows, loading numpy inspects standard input, and hangs while a thread reads from it.
    pipe = os.dup(sys.stdin.fileno())
    with Path(os.devnull).open("rb") as empty:
        os.dup2(empty.fileno(), sys.stdin.fileno())

    def watch() -> None:
        os.read(pipe, 1)
        react()

    threading.Thread(target=watch, daemon=True).start()


def collect_garbage_seldom() -> None:
    """Raises the collector's threshold, for processes that make many small objects.

    Not higher than this: only the collector frees the buffers of a decoded recording.
    """
    gc.set_threshold(5_000)


@contextmanager
def fewer_garbage_collections() -> Iterator[None]:
    """A far higher threshold, for work on millions of rows that decodes no recording."""
    usual = gc.get_threshold()
    gc.set_threshold(1_000_000)
    try:
        yield
    finally:
        gc.set_threshold(*usual)


def kill_descendants(process_id: int) -> None:
    """Kills all that a process started, directly or not."""
    with suppress(psutil.NoSuchProcess):
        for descendant in psutil.Process(process_id).children(recursive=True):
            with suppress(psutil.Error):
                descendant.kill()
