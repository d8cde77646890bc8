import json
import shutil
from contextlib import suppress
from pathlib import Path
from zipfile import ZIP_DEFLATED, ZipFile, ZipInfo

from django.conf import settings
from django.core.files.storage import default_storage
from django.utils import timezone

from earmark.errors import InputError
from earmark.progress import Progress, no_progress
from earmark.runtime.installation import VERSION
from projects.files import stored_names
from webapp.backups.tables import (
    applied_migrations,
    backed_up_models,
    consistent_read,
    dump_table,
    models_as_of,
)

FORMAT = 1
MANIFEST = "manifest.json"
FILES = "files/"


def table_entry(label: str) -> str:
    return f"tables/{label}.jsonl"


def write_backup(path: Path, progress: Progress = no_progress, *, with_files: bool = True) -> None:
    """Writes the archive under a temporary name, and renames it once it is complete."""
    if not path.parent.is_dir():
        raise InputError("There is no folder %(folder)s.", folder=path.parent)
    partial = path.with_name(f"{path.name}.partial")
    try:
        partial.touch(mode=0o600)  # It holds the secret key and people's sessions.
        with ZipFile(partial, "w", ZIP_DEFLATED, compresslevel=1) as archive:
            _fill(archive, progress, with_files)
        partial.replace(path)
    finally:
        partial.unlink(missing_ok=True)


def write_safety_copy(reason: str, progress: Progress = no_progress, *, with_files: bool) -> Path:
    path = settings.HOME / "backups" / f"before-{reason}-{timezone.now():%Y%m%d-%H%M%S}.zip"
    path.parent.mkdir(exist_ok=True)
    write_backup(path, progress, with_files=with_files)
    return path


def _fill(archive: ZipFile, progress: Progress, with_files: bool) -> None:
    # Files are copied before and after the rows are read. The first pass has those that are
    # deleted meanwhile, and the second those that are added.
    copied: set[str] = set()
    if with_files:
        _copy_files(archive, copied, progress)
    migrations = applied_migrations()
    models = backed_up_models(models_as_of(migrations))
    rows = {}
    with consistent_read():
        for done, model in enumerate(models, 1):
            label = model._meta.label_lower
            with archive.open(table_entry(label), "w", force_zip64=True) as stream:
                rows[label] = dump_table(model, stream)
            progress("Copying tables", done, len(models))
    if with_files:
        _copy_files(archive, copied, progress)
    manifest = {
        "format": FORMAT,
        "version": VERSION,
        "made_at": timezone.now().isoformat(),
        "migrations": sorted(migrations),
        "rows": rows,
        "files": len(copied) if with_files else None,
        # Without it, sessions end, and raters who have no password are locked out.
        "secret_key": settings.SECRET_KEY,
    }
    archive.writestr(MANIFEST, json.dumps(manifest, indent=1))


def _copy_files(archive: ZipFile, copied: set[str], progress: Progress) -> None:
    new = [name for name in stored_names("projects") if name not in copied]
    total = len(copied) + len(new)
    for name in new:
        with suppress(FileNotFoundError), default_storage.open(name) as stored:
            # A plain ZipInfo is stored as it is: media does not compress.
            with archive.open(ZipInfo(FILES + name), "w", force_zip64=True) as entry:
                shutil.copyfileobj(stored, entry, 1024 * 1024)
            copied.add(name)
        progress("Copying files", len(copied), total)
