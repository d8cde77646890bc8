"""A listener's sheet plus submit as a study grows tenfold, and every page of the larger project.

Each project has ten systems, a scored leaderboard and a study of each kind, with hidden checks and
a stopping rule. Half-way, the timed listener has a tenth of the study's sheets. All of it is
generated. Release 1.1.0 gets the same requests over HTTP, and the four servers take turns. Sheets'
times are means, since only some sheets are checks. Set DATABASE_URL to time PostgreSQL.
"""

import os
import statistics
import tempfile
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack
from functools import partial
from pathlib import Path

import click
import httpx

from benchmarks.next_clip import api_client, take_turns
from benchmarks.release import RELEASE, release_site
from tests.crowd import scores_for
from tests.sites import Site

KINDS = ("pairs", "errors", "scale")
GROWTH_TARGET = 1.3
PAGE_TARGET_MS = 300
VIEWS = 3


def with_study_rows(site):
    """Lets the site call `study_rows`, which the release does not have."""
    site.env["PYTHONPATH"] += f"{os.pathsep}{Path(__file__).parent}"
    return site


def call_all(sites, function, **arguments):
    with ThreadPoolExecutor(os.cpu_count()) as pool:
        list(pool.map(lambda site: site.call(f"study_rows.{function}", **arguments), sites))


def judge_one(api):
    sheet = api.post("sheets/").raise_for_status().json()
    stored = api.put(f"sheets/{sheet['id']}/ratings/", json={"scores": scores_for(sheet)})
    return stored.status_code == 201


def print_sheets(title, works, rounds):
    """`works` has the small and the large project of today's code, and then of any release."""
    means = [statistics.fmean(times) for times in take_turns(works, rounds).values()]
    pairs = zip(means[::2], means[1::2], strict=True)
    cells = [f"{small:.0f} ms | {large:.0f} ms | {large / small:.2f}" for small, large in pairs]
    print(f"| {title} | {GROWTH_TARGET} | {' | '.join(cells)} |", flush=True)


def page_times(site, session):
    """By route, the milliseconds of the first view and the median of later ones."""
    times = {}
    with httpx.Client(base_url=site.url, cookies={"sessionid": session}, timeout=600) as browser:

        def view(address):
            start = time.perf_counter()
            page = browser.get(address)
            assert not page.is_server_error, address
            return 1000 * (time.perf_counter() - start) if page.status_code == 200 else None

        for route, address in site.call("study_rows.addresses").items():
            if first := view(address):
                later = [view(address) for _ in range(VIEWS if first < 2000 else 1)]
                times[route] = first, statistics.median(later)
    return times


def print_pages(today, release):
    print(f"\n| Page | Target | First view | Later | {RELEASE}: first view | Later |")
    print("|---" + "|--:" * 5 + "|")
    slowest = sorted(today, key=lambda route: -today[route][1])
    for place, route in enumerate(slowest):
        figures = [*today[route], *release.get(route, ())]
        if place < 10 or max(figures) > PAGE_TARGET_MS:
            print(
                f"| `{route}` | " + " | ".join(f"{n:,.0f} ms" for n in [PAGE_TARGET_MS, *figures]),
                "|",
            )
    print(
        f"\nOf {len(today)} pages, these are the ten slowest, and any other that missed the target."
    )


@click.command(help=__doc__)
@click.option("--clips", default=10_000, help="Of the larger project.")
@click.option("--rounds", default=40)
@click.option("--release/--no-release", default=True, help="Without it, it takes half as long.")
def main(clips, rounds, release):
    versions = {"today": Site} | ({RELEASE: release_site} if release else {})
    sites, works, sessions = {}, {}, {}
    with ExitStack() as stack:
        folder = Path(stack.enter_context(tempfile.TemporaryDirectory()))
        for version, make_site in versions.items():
            for size in (clips // 10, clips):
                key = version, size
                site = stack.enter_context(with_study_rows(make_site(folder / f"{version}-{size}")))
                keys = site.call("study_rows.make", clips=size)
                site.serve("--no-workers")
                api = stack.enter_context(api_client(site, "ward", keys["tokens"][0]))
                sites[key], works[key], sessions[key] = (
                    site,
                    partial(judge_one, api),
                    keys["session"],
                )
        columns = [f"{v}: {clips // 10:,} clips | {clips:,} clips | Growth" for v in versions]
        print(f"| Sheet plus submit | Target | {' | '.join(columns)} |")
        print("|---" + "|--:" * (1 + 3 * len(versions)) + "|")
        for kind in KINDS:
            call_all(sites.values(), "open_only", kind=kind)
            print_sheets(f"{kind.title()}, at the start", works, rounds)
            call_all(sites.values(), "fill_half", kind=kind, with_metrics=kind == "scale")
            print_sheets(f"{kind.title()}, half-way", works, rounds)
        large = [(version, clips) for version in versions]
        call_all([sites[key] for key in large], "score")
        today, *earlier = (page_times(sites[key], sessions[key]) for key in large)
        print_pages(today, earlier[0] if earlier else {})


if __name__ == "__main__":
    main()
