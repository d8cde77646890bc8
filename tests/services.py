"""Real PostgreSQL, Redis and S3 servers on loopback, from the programs on the PATH.

`python -m tests.services COMMAND...` runs a command with DATABASE_URL and REDIS_URL set.
"""

import os
import shutil
import socket
import subprocess
import sys
import tempfile
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path

import boto3
import psycopg
from botocore.exceptions import BotoCoreError, ClientError

from tests.sites import Site, free_port, kill_tree, wait_until


@contextmanager
def running(*command, **options):
    quiet = {"stdout": subprocess.DEVNULL, "stderr": subprocess.DEVNULL}
    process = subprocess.Popen(list(map(str, command)), **quiet, **options)
    try:
        yield process
    finally:
        kill_tree(process)


@contextmanager
def postgres():
    user = "nobody" if os.geteuid() == 0 else None  # PostgreSQL will not run as root.
    with tempfile.TemporaryDirectory(dir="/tmp") as folder:
        if user:
            shutil.chown(folder, user)
        initdb = ["initdb", "-D", folder, "-U", "earmark", "-E", "UTF8", "--locale=C.UTF-8", "-N"]
        subprocess.run(initdb, user=user, cwd=folder, check=True, capture_output=True)
        port = free_port()
        url = f"postgres://earmark@127.0.0.1:{port}/postgres"

        def answers():
            with suppress(psycopg.OperationalError), psycopg.connect(url):
                return True

        with running("postgres", "-D", folder, "-p", port, "-k", folder, user=user, cwd=folder):
            wait_until(answers)
            yield url


@contextmanager
def redis(port=None, *options):
    port = port or free_port()

    def answers():
        with suppress(OSError), socket.create_connection(("127.0.0.1", port)):
            return True

    with running("redis-server", "--bind", "127.0.0.1", "--port", port, "--save", "", *options):
        wait_until(answers)
        yield f"redis://127.0.0.1:{port}"


@contextmanager
def s3():
    """SeaweedFS. Gives the environment that points Earmark at a new bucket."""
    keys = {"AWS_ACCESS_KEY_ID": "earmark", "AWS_SECRET_ACCESS_KEY": "only-for-tests"}
    ports = {
        f"{part}.{kind}": free_port()
        for part in ("master", "volume", "filer", "s3")
        for kind in ("port", "port.grpc")
    }
    endpoint = f"http://127.0.0.1:{ports['s3.port']}"
    client = boto3.client("s3", endpoint_url=endpoint, **{k.lower(): v for k, v in keys.items()})

    def stores():
        with suppress(BotoCoreError, ClientError):
            client.create_bucket(Bucket="earmark")
        with suppress(BotoCoreError, ClientError):
            return client.put_object(Bucket="earmark", Key="ready", Body=b"yes")

    with tempfile.TemporaryDirectory() as folder:
        options = [f"-{name}={port}" for name, port in ports.items()]
        options += ["-s3", "-s3.port.iceberg=0", "-ip=127.0.0.1", "-master.telemetry=false"]
        options += [f"-dir={folder}", "-master.volumeSizeLimitMB=256", "-volume.max=100"]
        with running("weed", "server", *options, env=os.environ | keys, cwd=folder):
            wait_until(stores, 120, every=0.5)
            yield keys | {"EARMARK_S3_BUCKET": "earmark", "EARMARK_S3_ENDPOINT": endpoint}


@contextmanager
def deployed_site(folder):
    """gunicorn and two workers, each with a data folder of its own. Needs the two URLs set."""
    with ExitStack() as stack:
        bucket = stack.enter_context(s3())
        site = stack.enter_context(Site(Path(folder, "web"), **bucket))
        config = ("--config", "python:webapp.gunicorn", "--bind", f"127.0.0.1:{site.port}")
        site.env["EARMARK_URL"] = site.url
        site.wait_for_pages(site.start(*config, module="gunicorn"))
        for queue in ("short", "long"):
            home = Path(folder, queue)
            machine = Site(home, **site.env | {"EARMARK_HOME": str(home)})
            stack.enter_context(machine).start("worker", "--queue", queue)
        yield site


if __name__ == "__main__":
    with postgres() as database_url, redis() as redis_url:
        urls = {"DATABASE_URL": database_url, "REDIS_URL": redis_url}
        status = subprocess.run(sys.argv[1:], env=os.environ | urls).returncode
    sys.exit(status)
