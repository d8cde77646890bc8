from contextlib import suppress

import psutil


def kill_descendants(process_id: int) -> None:
    """Kills all that a process started, directly or not."""
    with suppress(psutil.NoSuchProcess):
        for descendant in psutil.Process(process_id).children(recursive=True):
            with suppress(psutil.Error):
                descendant.kill()
