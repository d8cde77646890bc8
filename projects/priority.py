import os
from contextlib import suppress
from pathlib import Path

from django.conf import settings

NICENESS = 19


def take_low_priority() -> None:
    """Lowers this process's CPU priority, so that jobs do not slow raters' requests."""
    if not (settings.LOW_PRIORITY_JOBS and hasattr(os, "nice")):
        return
    os.nice(NICENESS)
    # Linux may share the processor between sessions first, and heed niceness only within each.
    # A session that others are in, such as a terminal's, is not ours to slow down.
    if os.getsid(0) == os.getpid():
        with suppress(OSError):
            Path("/proc/self/autogroup").write_text(str(NICENESS))
