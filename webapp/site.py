"""Sets Django up and migrates the database for a command, and builds links to the site."""

import gc
import os
import tempfile

import django
import psutil
from django.conf import settings
from django.core.exceptions import ImproperlyConfigured
from django.db import DatabaseError
from django.utils.module_loading import import_string

from earmark.errors import InputError
from earmark.runtime.folders import data_folder
from projects.files import process_scratch_folder, remove_abandoned_scratch

DEFAULT_ADDRESS = "http://127.0.0.1:8000"


def load_settings() -> None:
    os.environ.setdefault("DJANGO_SETTINGS_MODULE", "webapp.settings")
    try:
        django.setup()
    except (ImproperlyConfigured, ValueError) as error:
        cause = error.__cause__ or error
        raise InputError("A setting in the environment is wrong: %(cause)s", cause=cause) from error


def open_site() -> None:
    load_settings()
    gc.freeze()  # What is loaded by now stays for good, so the collector need not walk it again.
    remove_abandoned_scratch()
    tempfile.tempdir = str(process_scratch_folder()[0])  # Uploads can be far larger than /tmp.
    try:
        import_string("webapp.upgrades.upgrade")()
    except DatabaseError as error:
        raise InputError("The database cannot be opened: %(cause)s", cause=error) from error


def remember_address(address: str) -> None:
    """Notes where this process serves the site."""
    (data_folder() / "address").write_text(address)
    (data_folder() / "server").write_text(_identity(psutil.Process()))


def is_served() -> bool:
    """Whether the process that last served this data folder still runs."""
    try:
        noted = (data_folder() / "server").read_text()
        process = psutil.Process(int(noted.partition(" ")[0]))
        return _identity(process) == noted and process.status() != psutil.STATUS_ZOMBIE
    except (OSError, ValueError, psutil.Error):
        return False


def _identity(process: psutil.Process) -> str:
    return f"{process.pid} {process.create_time()}"  # An id alone is used again.


def full_address(path: str) -> str:
    """A link for a command to print: on the public address, or where the server last listened."""
    if settings.SITE_URL:
        return settings.PUBLIC_ORIGIN + path
    remembered = data_folder() / "address"
    return (remembered.read_text() if remembered.exists() else DEFAULT_ADDRESS) + path
