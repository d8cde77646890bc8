"""Gets the data folder ready for a command."""

import os
import tempfile

import django
from django.conf import settings
from django.core.management import call_command
from filelock import FileLock

from ml.folders import cache_folder, data_folder

DEFAULT_ADDRESS = "http://127.0.0.1:8000"


def open_site() -> None:
    os.environ.setdefault("DJANGO_SETTINGS_MODULE", "webapp.settings")
    django.setup()
    tempfile.tempdir = str(cache_folder("scratch"))  # Uploads can be far larger than /tmp.
    with FileLock(cache_folder("locks") / "migrate"):
        call_command("migrate", run_syncdb=True, verbosity=0, skip_checks=True)


def remember_address(address: str) -> None:
    (data_folder() / "address").write_text(address)


def full_address(path: str) -> str:
    """A link for a command to print: on the public address, or where the server last listened."""
    if settings.SITE_URL:
        return settings.CSRF_TRUSTED_ORIGINS[0] + path
    remembered = data_folder() / "address"
    return (remembered.read_text() if remembered.exists() else DEFAULT_ADDRESS) + path
