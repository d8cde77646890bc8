"""`earmark serve`, with the workers that it starts and restarts, and `earmark worker`."""

import logging
import os
import signal
import socket
import sys
import threading
import warnings
from collections.abc import Callable, Iterator
from contextlib import contextmanager, nullcontext
from importlib import import_module

import click
import psutil
import waitress
from celery.exceptions import SecurityWarning
from django.conf import settings
from django.db import connection
from django.urls import reverse

from earmark.errors import InputError
from earmark.runtime.processes import start_child, when_parent_ends
from projects.accounts.tokens import issue_set_up_link
from projects.models import Queue, User
from webapp.celery import app
from webapp.site import full_address, remember_address

logger = logging.getLogger(__name__)

EVERY_INTERFACE = "0.0.0.0"
CONNECTIONS = 900
OTHER_FILES = 100  # The database, templates and workers' pipes.
# Two workers, so that a training run never holds up an import.
JOBS_AT_ONCE = {Queue.SHORT: 3, Queue.LONG: 1}


def address_options(command: Callable[..., None]) -> Callable[..., None]:
    host = click.option("--host", default="127.0.0.1", show_default=True)
    port = click.option("--port", type=click.IntRange(0, 65535), default=8000, show_default=True)
    share = click.option("--share", is_flag=True, help="Let in others on this network.")
    return host(port(share(command)))


@click.command()
@address_options
@click.option("--workers/--no-workers", default=True, help="Leave jobs to `earmark worker`.")
def serve(host: str, port: int, share: bool, workers: bool) -> None:
    """Run the web server and its workers until Ctrl-C."""
    listener = listen(host, port, share)
    print_start_message()
    if share:
        port, (known_as, *others) = listener.getsockname()[1], _network_addresses()
        address = f"http://{known_as}:{port}/"
        click.echo(f"Hand out {address} or an invitation from a project's People page.")
        click.echo("It is not encrypted, so keep to a network you trust.")
        for other in others:
            click.echo(f"On this machine's other network it is http://{other}:{port}/")
    run_server(listener, workers=workers)


def listen(host: str, port: int, share: bool) -> socket.socket:
    """Takes the port, and makes it the site's address. Requests wait until the server runs."""
    host = EVERY_INTERFACE if share else host
    known_as, *others = _network_addresses() if host == EVERY_INTERFACE else [host]
    family = socket.AF_INET
    if ":" in host:
        family, known_as = socket.AF_INET6, f"[{host}]"
    machine = socket.gethostname()
    settings.ALLOWED_HOSTS += [known_as, *others, machine, f"{machine}.local"]
    try:
        listener = socket.create_server((host, port), family=family, backlog=1024)
    except OSError as error:
        raise InputError(
            "Cannot listen on %(host)s, port %(port)s: %(cause)s. Choose another with --port.",
            host=host,
            port=port,
            cause=error.strerror,
        ) from error
    port = listener.getsockname()[1]
    remember_address(address := f"http://{known_as}:{port}")
    if host == EVERY_INTERFACE:
        settings.PUBLIC_ORIGIN = settings.PUBLIC_ORIGIN or address
    return listener


def run_server(listener: socket.socket, *, workers: bool = True) -> None:
    server = waitress.create_server(
        import_module("webapp.wsgi").application,
        sockets=[listener],
        threads=8,
        connection_limit=_connection_limit(),
        asyncore_use_poll=True,
        max_request_body_size=settings.MAX_REQUEST_BYTES,
        clear_untrusted_proxy_headers=not settings.BEHIND_PROXY,
    )
    signal.signal(signal.SIGTERM, lambda *_: sys.exit())
    with embedded_workers() if workers else nullcontext():
        server.run()


def _connection_limit() -> int:
    """Raises the limit on open files (256 on macOS), and returns the connections that fit."""
    if sys.platform == "win32":
        return 500  # Its select() takes 512 sockets.
    import resource

    wanted = 2 * CONNECTIONS + OTHER_FILES  # A connection may have a file open too.
    soft, hard = resource.getrlimit(resource.RLIMIT_NOFILE)
    allowed = wanted if hard == resource.RLIM_INFINITY else min(wanted, hard)
    if 0 <= soft < allowed:
        resource.setrlimit(resource.RLIMIT_NOFILE, (allowed, hard))
    return max(allowed - OTHER_FILES, 20) // 2


def _network_addresses() -> list[str]:
    """This machine's IPv4 addresses. 172.x comes last, as it is often a container's bridge."""
    up = {name for name, link in psutil.net_if_stats().items() if link.isup}
    addresses = [
        entry.address
        for name, entries in psutil.net_if_addrs().items()
        for entry in entries
        if name in up and entry.family == socket.AF_INET
        if not entry.address.startswith(("127.", "169.254."))
    ]
    return sorted(addresses, key=lambda address: address.startswith("172.")) or ["127.0.0.1"]


@click.command()
@click.option(
    "--queue",
    "queues",
    type=click.Choice(Queue.values),
    multiple=True,
    default=Queue.values,
    help="Take only these jobs: long is training, short is the rest. Both by default.",
)
@click.option("--jobs", type=click.IntRange(1), default=2, help="How many jobs to run at once.")
@click.option("--with-parent", is_flag=True, hidden=True)
def worker(queues: tuple[str, ...], jobs: int, with_parent: bool) -> None:
    """Run a Celery worker. Stopping it hands its jobs back, to be resumed by the next."""
    # Celery's warning to anyone who can sudo is about pickles, which are never accepted here.
    warnings.simplefilter("ignore", SecurityWarning)
    if with_parent:
        when_parent_ends(lambda: os.kill(os.getpid(), signal.SIGTERM))
    app.Worker(
        queues=list(queues),
        concurrency=jobs,
        pool_cls="threads",
        quiet=True,
        without_gossip=True,
        without_mingle=True,
        without_heartbeat=True,
    ).start()


@contextmanager
def embedded_workers() -> Iterator[None]:
    stop = threading.Event()
    supervisors = [threading.Thread(target=_keep_alive, args=(queue, stop)) for queue in Queue]
    for supervisor in supervisors:
        supervisor.start()
    try:
        yield
    finally:
        stop.set()
        for supervisor in supervisors:
            supervisor.join()


def _keep_alive(queue: Queue, stop: threading.Event) -> None:
    options = ["--with-parent", "--queue", queue.value, "--jobs", JOBS_AT_ONCE[queue]]
    while not stop.wait(1):  # The wait lets the first pages have the processor.
        with start_child("webapp", "worker", *options) as child:
            while child.poll() is None and not stop.wait(0.5):
                pass
        if not stop.is_set():
            logger.warning("The %s worker ended with %s; restarting it", queue, child.returncode)


def print_start_message() -> None:
    """Prints the site's address and, until there is an admin, the link that creates one."""
    click.echo(f"Earmark is at {full_address(reverse('home'))}")
    if not User.objects.filter(is_site_admin=True).exists():
        click.echo(f"Create the admin with this one-time link: {full_address(issue_set_up_link())}")
    connection.close()  # Server processes that are forked from this one must not share it.
