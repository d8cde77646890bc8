"""A whole installation in its own data folder, driven through the real command."""

import atexit
import functools
import json
import os
import secrets
import shutil
import socket
import subprocess
import sys
import tempfile
import time
import uuid
from contextlib import ExitStack, suppress
from pathlib import Path
from urllib.parse import urlsplit

import httpx
import psutil
import psycopg

ROOT = Path(__file__).parents[1]


def free_port():
    """Below the range that outgoing connections draw from, so that none takes it meanwhile."""
    while True:
        port = 10_000 + secrets.randbelow(20_000)
        with suppress(OSError), socket.create_server(("127.0.0.1", port)):
            return port


def wait_until(condition, seconds=60, every=0.1):
    deadline = time.monotonic() + seconds
    while not (result := condition()):
        assert time.monotonic() < deadline, f"still waiting after {seconds} s"
        time.sleep(every)
    return result


def kill_tree(process):
    """kill -9 for a process that was started here, and for all that it started."""
    with suppress(psutil.NoSuchProcess):
        root = psutil.Process(process.pid)
        for victim in [root, *root.children(recursive=True)]:
            with suppress(psutil.NoSuchProcess):
                victim.kill()
    process.wait()


@functools.cache
def _migrated_home():
    folder = tempfile.mkdtemp(prefix="earmark-migrated-")
    atexit.register(shutil.rmtree, folder, ignore_errors=True)
    site = Site(Path(folder, "home"), DATABASE_URL="")
    site.call("webapp.upgrades.upgrade")
    (site.home / "secret-key").unlink()
    return site.home


class Site:
    """With DATABASE_URL or REDIS_URL set, it gets a database and a queue of its own there."""

    def __init__(self, home, *, migrated=False, **environment):
        """With `migrated`, an SQLite site that is still empty at its first command gets a copy of
        a database that was migrated before."""
        self.home = Path(home)
        self.log = self.home.with_name(f"{self.home.name}.log")
        self.port = free_port()
        self.url = f"http://127.0.0.1:{self.port}"
        self.env = os.environ | {
            "EARMARK_HOME": str(home),
            "DJANGO_SETTINGS_MODULE": "webapp.settings",
            "PYTHONPATH": str(ROOT),
            "EARMARK_QUEUE_PREFIX": uuid.uuid4().hex,
        }
        self.env.pop("EARMARK_LOG_LEVEL", None)  # A command run in this process may have set it.
        self.python = sys.executable
        self._cleanup = ExitStack()
        if self.env.get("DATABASE_URL") and "DATABASE_URL" not in environment:
            self.env["DATABASE_URL"] = self._new_database(self.env["DATABASE_URL"])
        self.env |= environment
        self._copies_migrated = migrated and not self.env.get("DATABASE_URL")

    def __enter__(self):
        return self

    def __exit__(self, *exception):
        self._cleanup.close()

    def run(self, *arguments, check=True):
        self._prepare_home()
        command = [self.python, "-m", "webapp", *map(str, arguments)]
        done = subprocess.run(command, env=self.env, capture_output=True, text=True)
        assert not check or done.returncode == 0, done.stderr
        return done

    def json(self, *arguments):
        return json.loads(self.run(*arguments, "--json").stdout)

    def call(self, function, **arguments):
        """Calls a function, named by its dotted path, in a process that has this site open."""
        self._prepare_home()
        script = (
            "import json, sys; from django.utils.module_loading import import_string;"
            "from webapp.site import open_site; open_site();"
            "print(json.dumps(import_string(sys.argv[1])(**json.loads(sys.argv[2]))))"
        )
        command = [self.python, "-c", script, function, json.dumps(arguments)]
        done = subprocess.run(command, env=self.env, capture_output=True, text=True)
        assert done.returncode == 0, done.stderr
        return json.loads(done.stdout)

    def start(self, *arguments, module="webapp"):
        """Starts a long-running command. Its output goes to `self.log`."""
        self._prepare_home()
        with self.log.open("a") as log:
            command = [self.python, "-m", module, *map(str, arguments)]
            process = subprocess.Popen(command, env=self.env, stdout=log, stderr=log)
        self._cleanup.callback(kill_tree, process)
        return process

    def serve(self, *options):
        server = self.start("serve", "--port", self.port, *options)
        self.wait_for_pages(server)
        return server

    def wait_for_pages(self, server):
        def answers():
            assert server.poll() is None, self.log.read_text()
            with suppress(httpx.TransportError):
                return httpx.get(f"{self.url}/healthz", timeout=10).status_code == 200

        wait_until(answers, every=0.05)

    def api(self, slug, name, role):
        """Adds a member, and returns a client for the project's API with their token."""
        token = self.json("member", "add", slug, name, "--role", role)["token"]
        client = httpx.Client(
            base_url=f"{self.url}/api/v1/projects/{slug}/",
            headers={"Authorization": f"Bearer {token}"},
            timeout=60,
        )
        self._cleanup.callback(client.close)
        return client

    def _prepare_home(self):
        self.home.mkdir(mode=0o700, parents=True, exist_ok=True)
        if self._copies_migrated and not (self.home / "earmark.db").exists():
            shutil.copytree(_migrated_home(), self.home, dirs_exist_ok=True)

    def _new_database(self, server_url):
        name = f"site_{uuid.uuid4().hex}"

        def execute(statement):
            with psycopg.connect(server_url, autocommit=True) as connection:
                connection.execute(statement)

        execute(f"CREATE DATABASE {name}")
        self._cleanup.callback(execute, f"DROP DATABASE {name} WITH (FORCE)")
        return urlsplit(server_url)._replace(path=f"/{name}").geturl()
