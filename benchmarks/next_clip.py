"""Next clip plus submit, over HTTP to the real server, as a project grows.

Half of each project's clips have their three annotations already, and the timed rater wrote a
third of those. All of it is generated. Release 1.1.0 gets the same requests, and the two servers
take turns, so that a busy moment slows both. Set DATABASE_URL to time PostgreSQL.
"""

import statistics
import tempfile
import time
from contextlib import ExitStack
from functools import partial
from pathlib import Path

import click
import httpx
import psutil

from benchmarks.release import RELEASE, release_site
from tests.sites import Site

TARGET = 1.5
WARM_UP = 3
ANSWERS = {"sounds": "speech", "sources": "a nurse", "qualities": "calm", "location": "a ward"}


def api_client(site, slug, token):
    return httpx.Client(
        base_url=f"{site.url}/api/v1/projects/{slug}/",
        headers={"Authorization": f"Bearer {token}"},
        timeout=60,
    )


def rate_one(api):
    """Returns the clip's id, or None when none is left."""
    answer = api.post("assignments/").raise_for_status()
    if answer.status_code == 204:
        return None
    number, clip = answer.json()["id"], answer.json()["clip"]["id"]
    body = {"answers": ANSWERS, "caption": f"A nurse calls out number {number} in a quiet ward."}
    stored = api.put(f"assignments/{number}/annotation/", json=body)
    assert stored.status_code == 201, stored.text
    assert stored.json()["state"] == "unreviewed"
    return clip


def take_turns(works, rounds):
    """By key of `works`, the milliseconds of each of its calls."""
    times = {key: [] for key in works}
    for _round in range(WARM_UP + rounds):
        for key, work in works.items():
            start = time.perf_counter()
            assert work(), "The project is too small for this many rounds."
            times[key].append(1000 * (time.perf_counter() - start))
    return {key: own[WARM_UP:] for key, own in times.items()}


def cpu_ms(server):
    return 1000 * sum(psutil.Process(server.pid).cpu_times()[:2])


def measure(size, rounds, drafts):
    """For today's code and for the release: each round's time, and the server's mean CPU time."""
    works, servers = {}, {}
    with ExitStack() as stack:
        folder = Path(stack.enter_context(tempfile.TemporaryDirectory()))
        for name, make_site in {"today": Site, RELEASE: release_site}.items():
            site = stack.enter_context(make_site(folder / name))
            shape = {"slug": "ward", "clips": size, "rated": size // 2, "drafts": drafts}
            (rater,) = site.call("benchmarks.rating_rows.make", **shape)
            servers[name] = site.serve("--no-workers")
            api = stack.enter_context(api_client(site, "ward", rater["token"]))
            works[name] = partial(rate_one, api)
        take_turns(works, 0)
        before = {name: cpu_ms(server) for name, server in servers.items()}
        times = take_turns(works, rounds)
        return [
            (times[name], (cpu_ms(server) - before[name]) / (WARM_UP + rounds))
            for name, server in servers.items()
        ]


@click.command(help=__doc__)
@click.option("--clips", "sizes", type=int, multiple=True, default=[3707, 370700])
@click.option("--rounds", default=300)
@click.option("--drafts", is_flag=True, help="Draft every clip, and put 2,000 first.")
def main(sizes, rounds, drafts):
    print(
        f"| Clips | Median | 95th percentile | Server CPU | {RELEASE}, median | {RELEASE}, CPU "
        "| Times as fast | Target |\n" + "|--:" * 8 + "|"
    )
    for size in sizes:
        (times, cpu), (old_times, old_cpu) = measure(size, rounds, drafts)
        median, old_median = statistics.median(times), statistics.median(old_times)
        figures = [median, statistics.quantiles(times, n=20)[-1], cpu, old_median, old_cpu]
        cells = " | ".join(f"{figure:,.1f} ms" for figure in figures)
        print(f"| {size:,} | {cells} | {old_median / median:.2f} | {TARGET} |", flush=True)


if __name__ == "__main__":
    main()
