"""The files in the data folder that the settings need: the secret key and the translations."""

import hashlib
import secrets
from pathlib import Path

import polib
from filelock import FileLock

from earmark.runtime.folders import cache_folder, data_folder

CATALOGUES = Path(__file__).parent / "locale" / "zh_Hans"


def secret_key() -> str:
    path = data_folder() / "secret-key"
    with FileLock(cache_folder("locks") / "secret-key"):
        if not path.exists() or not path.stat().st_size:
            save_secret_key(secrets.token_urlsafe(50))
    return path.read_text()


def save_secret_key(key: str) -> None:
    path = data_folder() / "secret-key"
    path.touch(mode=0o600)
    path.write_text(key)


def compiled_catalogues() -> Path:
    """Joins the catalogues, one per subject, into the file that Django reads, without gettext."""
    sources = sorted(CATALOGUES.glob("*.po"))
    digest = hashlib.sha256(b"".join(source.read_bytes() for source in sources)).hexdigest()
    folder = cache_folder("locale") / digest[:16]
    compiled = folder / "zh_Hans" / "LC_MESSAGES" / "django.mo"
    with FileLock(cache_folder("locks") / "locale"):
        if not compiled.exists():
            joined = polib.POFile()
            joined.metadata = {
                "Content-Type": "text/plain; charset=UTF-8",
                "Plural-Forms": "nplurals=1; plural=0;",
            }
            joined.extend(entry for source in sources for entry in polib.pofile(str(source)))
            compiled.parent.mkdir(parents=True, exist_ok=True)
            joined.save_as_mofile(str(compiled.with_suffix(".partial")))
            compiled.with_suffix(".partial").replace(compiled)
    return folder
