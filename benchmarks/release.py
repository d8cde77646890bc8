"""Release 1.1.0, taken from git, as a baseline that runs beside today's code."""

import atexit
import compileall
import functools
import shutil
import subprocess
import tempfile
from pathlib import Path

from tests.sites import ROOT, Site

RELEASE = "1.1.0"
COMMIT = "35286b1f0cd03e5aabcc6852b02fbda668bbc675"


@functools.cache
def release_folder() -> Path:
    """The release's files, compiled, so that its first command is as quick as later ones."""
    folder = tempfile.mkdtemp(prefix="earmark-release-")
    atexit.register(shutil.rmtree, folder, ignore_errors=True)
    archive = subprocess.run(["git", "archive", COMMIT], cwd=ROOT, capture_output=True, check=True)
    subprocess.run(["tar", "-x", "-C", folder], input=archive.stdout, check=True)
    compileall.compile_dir(folder, quiet=1)
    return Path(folder)


def release_site(home: Path, **environment: str) -> Site:
    """A site that runs the release. Its `call` finds the release's own tests and benchmarks."""
    # PYTHONSAFEPATH keeps the working directory, which holds today's code, off the path.
    return Site(home, PYTHONPATH=str(release_folder()), PYTHONSAFEPATH="1", **environment)
