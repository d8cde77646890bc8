"""Raters, and then listeners, race over HTTP for generated clips that want three of them each.

All start at once, never pause, and ask for what their pages ask for. The listeners' study is of
pairs, with ties, hidden checks and planned looks. The baselines are release 1.1.0, and a server
that hands out whichever clip has the fewest annotations, without holding a slot. With DATABASE_URL
set they race on PostgreSQL, and Earmark runs on gunicorn.
"""

import tempfile
import time
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from pathlib import Path

import click

from benchmarks.release import RELEASE, release_site
from benchmarks.study_requests import with_study_rows
from tests.crowd import ScriptedListener, ScriptedRater
from tests.sites import Site

WANTED = 3


def serve(site):
    if not site.env.get("DATABASE_URL"):
        return site.serve("--no-workers")
    options = ("--config", "python:webapp.gunicorn", "--bind", f"127.0.0.1:{site.port}")
    return site.wait_for_pages(site.start(*options, module="gunicorn"))


def serve_by_counting(site):
    options = ("serve", "--port", site.port, "--no-workers")
    site.wait_for_pages(site.start(*options, module="benchmarks.counting_server"))


def run_all(people):
    """Returns the seconds that they took, and how many of their requests failed."""
    start = time.perf_counter()
    with ThreadPoolExecutor(len(people)) as pool:
        list(pool.map(lambda person: person.rate_all(), people))
    return time.perf_counter() - start, sum(person.faults.total() for person in people)


def raters_race(site, clips, count, start_server=serve):
    """Returns the clip and the rater of each submit, and what `run_all` does."""
    keys = site.call("benchmarks.rating_rows.make", slug="ward", clips=clips, raters=count)
    start_server(site)
    raters = [ScriptedRater(site, each["token"]) for each in keys]
    outcome = run_all(raters)
    return [(clip, n) for n, rater in enumerate(raters) for clip in rater.clips], *outcome


def listeners_race(site, clips, count):
    keys = with_study_rows(site).call("study_rows.make", clips=clips, listeners=count)
    site.call("study_rows.open_only", kind="pairs")
    site.call("study_rows.make_ties")
    serve(site)
    outcome = run_all([ScriptedListener(site, token) for token in keys["tokens"]])
    return [*map(tuple, site.call("study_rows.ordinary_sheets"))], *outcome


@click.command(help=__doc__)
@click.option("--clips", default=300)
@click.option("--raters", default=200)
@click.option("--baselines/--no-baselines", default=True)
def main(clips, raters, baselines):
    races = {"Raters": (Site, raters_race), "Listeners": (Site, listeners_race)}
    if baselines:
        races |= {
            f"Raters, {RELEASE}": (release_site, raters_race),
            f"Listeners, {RELEASE}": (release_site, listeners_race),
            "Raters, by counting": (Site, partial(raters_race, start_server=serve_by_counting)),
        }
    print(
        f"| {raters} at once, {clips} clips | Submits | Time | Errors | Clips with too many "
        "| With too few | Same person twice |\n|---" + "|--:" * 6 + "|"
    )
    print(f"| Target | {WANTED * clips} | | 0 | 0 | 0 | 0 |")
    for name, (make_site, race) in races.items():
        with tempfile.TemporaryDirectory() as folder, make_site(Path(folder) / "home") as site:
            done, seconds, errors = race(site, clips, raters)
        counts = Counter(clip for clip, _person in done)
        over = sum(count > WANTED for count in counts.values())
        under = clips - sum(count >= WANTED for count in counts.values())
        cells = [len(done), f"{seconds:.0f} s", errors, over, under, len(done) - len(set(done))]
        print(f"| {name} | {' | '.join(map(str, cells))} |", flush=True)


if __name__ == "__main__":
    main()
