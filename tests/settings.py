import atexit
import os
import shutil
import tempfile

os.environ["EARMARK_HOME"] = tempfile.mkdtemp(prefix="earmark-tests-")
atexit.register(shutil.rmtree, os.environ["EARMARK_HOME"], ignore_errors=True)
os.environ["EARMARK_METRICS"] = "bleu,rouge_l,cider_d"  # `semantic` has tests of its own.
# Playwright keeps an event loop on the test's thread, which Django mistakes for async code.
os.environ["DJANGO_ALLOW_ASYNC_UNSAFE"] = "1"

from webapp.settings import *  # noqa: F403
from webapp.settings import ALLOWED_HOSTS, DATABASES, HOME

ALLOWED_HOSTS.append("testserver")
PASSWORD_HASHERS = ["django.contrib.auth.hashers.MD5PasswordHasher"]
WHITENOISE_AUTOREFRESH = True  # Or every test client would begin by listing all static files.
DATABASES["default"]["CONN_MAX_AGE"] = 0
if DATABASES["default"]["ENGINE"].endswith("sqlite3"):
    # A file, so that threads lock it as they do in use.
    DATABASES["default"]["TEST"] = {"NAME": str(HOME / "test.db")}
    DATABASES["default"]["OPTIONS"]["init_command"] += "; PRAGMA synchronous=OFF"  # Nothing lasts.
