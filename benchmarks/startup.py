"""How soon a restart serves a page, and what the idle web process holds, beside bare Django."""

import statistics
import sys
import tempfile
import time
from collections.abc import Callable
from pathlib import Path
from subprocess import Popen

import httpx
import psutil

from tests.sites import Site

RESTARTS = 3
IDLE_SECONDS = 4


def serve_bare_django(port: int) -> None:
    import waitress
    from django.conf import settings
    from django.core.wsgi import get_wsgi_application
    from django.http import HttpResponse
    from django.urls import re_path

    class Urls:
        urlpatterns = [re_path("", lambda request: HttpResponse("ok"))]

    settings.configure(ROOT_URLCONF=Urls, ALLOWED_HOSTS=["*"])
    waitress.serve(get_wsgi_application(), host="127.0.0.1", port=port)


def restart(site: Site, start: Callable[[], Popen[bytes]], page: str) -> tuple[float, float]:
    with httpx.Client(base_url=site.url) as client:
        began = time.perf_counter()
        server = start()
        while True:
            try:
                client.get(page).raise_for_status()
                break
            except httpx.TransportError:
                time.sleep(0.02)
    took = time.perf_counter() - began
    time.sleep(IDLE_SECONDS)
    held = psutil.Process(server.pid).memory_info().rss / 1e6
    server.terminate()
    server.wait()
    return took, held


def main() -> None:
    with tempfile.TemporaryDirectory() as folder, Site(Path(folder, "home")) as site:
        site.call("tests.campaign.prepare", clips=100, raters=3)
        servers = {
            "Baseline: bare Django on waitress": lambda: site.start(
                site.port, module=__spec__.name
            ),
            "`earmark serve`": lambda: site.start("serve", "--port", site.port),
        }
        print("| | First page after | Idle web process |\n|---|---|---|")
        for title, start in servers.items():
            times, sizes = zip(
                *(restart(site, start, "/sign-in/") for _ in range(RESTARTS)), strict=True
            )
            print(f"| {title} | {statistics.median(times):.2f} s | {max(sizes):.0f} MB |")
        began = time.perf_counter()
        site.run("--help")
        print(f"\n`earmark --help`: {time.perf_counter() - began:.2f} s")


if __name__ == "__main__":
    serve_bare_django(int(sys.argv[1])) if sys.argv[1:] else main()
