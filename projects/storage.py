import os
import uuid
from pathlib import Path

from django.core.files import File
from django.core.files.storage import FileSystemStorage


class WholeFileStorage(FileSystemStorage):
    """Like a bucket: a file appears whole or not at all, and replaces one of the same name."""

    def get_available_name(self, name: str, max_length: int | None = None) -> str:
        return name

    def read_range(self, name: str, start: int, length: int) -> tuple[bytes, int]:
        """The bytes, and the whole file's size."""
        with self.open(name) as stored:
            stored.seek(min(start, stored.size))
            return stored.read(length), stored.size

    def replace_folder(self, name: str, replacement: str) -> None:
        """Moves `replacement` to `name`. Safe to repeat. The caller removes the `.old` folder."""
        folder, new = Path(self.path(name)), Path(self.path(replacement))
        old = new.with_suffix(".old")
        if not old.exists():
            folder.mkdir(parents=True, exist_ok=True)
            new.mkdir(parents=True, exist_ok=True)
            folder.rename(old)
        if new.exists():
            new.rename(folder)

    def _save(self, name: str, content: File) -> str:
        path = Path(self.path(name))
        path.parent.mkdir(parents=True, exist_ok=True)
        partial = path.with_name(f"{uuid.uuid4().hex}.partial")
        try:
            with partial.open("wb") as stream:
                stream.writelines(content.chunks())
                stream.flush()
                os.fsync(stream.fileno())
            partial.replace(path)
        finally:
            partial.unlink(missing_ok=True)
        return name
