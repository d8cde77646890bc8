"""The embedded broker: Celery's messages as files in the data folder."""

import time
import uuid
from pathlib import Path
from typing import Any

from kombu.transport import filesystem
from kombu.utils.json import dumps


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
