"""Eight raters race over HTTP for generated clips that want three raters each.

The baseline is the same server handing out whichever clip has the fewest annotations, without
holding a slot. Set DATABASE_URL to race on PostgreSQL.
"""

import tempfile
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from pathlib import Path

import click

from benchmarks.next_clip import api_client, rate_one
from tests.sites import Site

RATERS, WANTED = 8, 3
SERVERS = {"Earmark": "webapp", "Counting annotations": "benchmarks.counting_server"}


def work(site, rater):
    with api_client(site, "ward", rater["token"]) as api:
        return list(iter(partial(rate_one, api), None))


@click.command(help=__doc__)
@click.option("--clips", default=300)
def main(clips):
    print("| | Clips | Annotations | Too many raters | Too few | Same rater twice |")
    print("|---|--:|--:|--:|--:|--:|")
    for name, module in SERVERS.items():
        with tempfile.TemporaryDirectory() as folder, Site(Path(folder) / "home") as site:
            raters = site.call(
                "benchmarks.rating_rows.make", slug="ward", clips=clips, raters=RATERS
            )
            server = site.start("serve", "--port", site.port, "--no-workers", module=module)
            site.wait_for_pages(server)
            with ThreadPoolExecutor(RATERS) as pool:
                done = list(pool.map(partial(work, site), raters))
        counts = Counter(clip for own in done for clip in own)
        over = sum(count > WANTED for count in counts.values())
        under = clips - sum(count >= WANTED for count in counts.values())
        twice = sum(len(own) - len(set(own)) for own in done)
        print(f"| {name} | {clips} | {counts.total()} | {over} | {under} | {twice} |", flush=True)


if __name__ == "__main__":
    main()
