import signal
import socket
import sys
from contextlib import ExitStack
from importlib import import_module

import click
import psutil
import waitress
from django.conf import settings

from earmark.errors import InputError
from webapp.embedded import embedded_workers
from webapp.site import remember_address
from webapp.start_message import print_start_message

EVERY_INTERFACE = "0.0.0.0"
CONNECTIONS = 900
OTHER_FILES = 100  # The database, templates and workers' pipes.


@click.command()
@click.option("--host", default="127.0.0.1", show_default=True)
@click.option("--port", type=click.IntRange(0, 65535), default=8000, show_default=True)
@click.option("--share", is_flag=True, help="Let others on this network in, and print the address.")
@click.option("--workers/--no-workers", default=True, help="Leave jobs to `earmark worker`.")
def command(host: str, port: int, share: bool, workers: bool) -> None:
    """Run the web server and its workers until Ctrl-C."""
    host = EVERY_INTERFACE if share else host
    known_as, *others = _network_addresses() if host == EVERY_INTERFACE else [host]
    family = socket.AF_INET
    if ":" in host:
        family, known_as = socket.AF_INET6, f"[{host}]"
    settings.ALLOWED_HOSTS += [
        known_as,
        *others,
        socket.gethostname(),
        f"{socket.gethostname()}.local",
    ]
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
    server = waitress.create_server(
        import_module("webapp.wsgi").application,
        sockets=[listener],
        threads=8,
        connection_limit=_connection_limit(),
        asyncore_use_poll=True,
        max_request_body_size=settings.MAX_REQUEST_BYTES,
        clear_untrusted_proxy_headers=not settings.BEHIND_PROXY,
    )
    print_start_message()
    if share:
        click.echo(f"Hand out {address}/ or an invitation from a project's People page.")
        click.echo("It is not encrypted, so keep to a network you trust.")
        for other in others:
            click.echo(f"On this machine's other network it is http://{other}:{port}/")
    signal.signal(signal.SIGTERM, lambda *_: sys.exit())
    with ExitStack() as stack:
        if workers:
            stack.enter_context(embedded_workers())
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
