"""Large projects: what they cost a rater in another project.

All clips, captions and raters are generated. Every command starts a new process.
"""

import argparse
import csv
import statistics
import tempfile
import threading
import time
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import httpx

from benchmarks.millions import captions
from tests.crowd import ScriptedRater
from tests.sites import Site, wait_until


def rate_during(rater: ScriptedRater, title: str, work: Callable[[], object]) -> None:
    """A turn is three requests: the next clip, its sound, and the submit."""
    over, turns = threading.Event(), []

    def rate() -> None:
        while not over.wait(0.3):
            began = time.perf_counter()
            if not rater.rate_one():
                raise RuntimeError("The clips ran out.")
            turns.append(1000 * (time.perf_counter() - began))

    rater.faults.clear()
    with ThreadPoolExecutor() as pool:
        rating, began = pool.submit(rate), time.perf_counter()
        try:
            work()
        finally:
            over.set()
        rating.result()
    print(
        f"| {title} | {time.perf_counter() - began:.0f} s | {len(turns)} "
        f"| {statistics.median(turns):.0f} ms | {max(turns):.0f} ms | {rater.faults.total()} |",
        flush=True,
    )


def neighbours(site: Site, folder: Path, clips: int) -> None:
    (token,) = site.call("tests.campaign.prepare", clips=1200, raters=1)
    labels = folder / "labels.csv"
    with labels.open("w", newline="") as file:
        rows = (
            (f"{n // 3}.wav", text) for n, text in zip(range(3 * clips), captions(), strict=False)
        )
        csv.writer(file).writerows([("file_name", "caption"), *rows])
    for slug in ("commands", "jobs"):
        site.run("project", "create", slug, "--language", "en")
    admin = site.api("jobs", "admin", "admin")
    site.serve()
    rater = ScriptedRater(site, token)
    rater.rate_one()

    def finish(response: httpx.Response) -> None:
        started = response.raise_for_status().json()
        job = f"jobs/{started.get('job', started)['id']}/"
        wait_until(lambda: admin.get(job).json()["state"] not in ("queued", "running"), 900, 1)
        if admin.get(job).json()["state"] != "done":
            raise RuntimeError(admin.get(job).text)

    batch = f"imports/{admin.post('imports/').json()['id']}/"
    admin.post(f"{batch}files/", files={"file": (labels.name, labels.read_bytes())})
    print(f"| Meanwhile, {clips:,} clips | Time | Turns | Median | Slowest | Errors |")
    print("|---" + "|--:" * 5 + "|")
    for title, work in {
        "Baseline: nothing": lambda: time.sleep(10),
        "`earmark import`": lambda: site.run("import", "commands", labels),
        "`earmark snapshot`": lambda: site.run("snapshot", "commands"),
        "`earmark export`": lambda: site.run("export", "commands", folder / "out.zip"),
        "`earmark backup`": lambda: site.run("backup", folder / "site.zip"),
        "Import by a worker": lambda: finish(admin.post(f"{batch}start/")),
        "Snapshot by a worker": lambda: finish(admin.post("snapshots/", json={})),
        "Export by a worker": lambda: finish(admin.post("exports/", json={"layout": "csv"})),
    }.items():
        rate_during(rater, title, work)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--busy-clips", type=int, default=50_000, help="beside the rater; 0 skips")
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as scratch:
        folder = Path(scratch)
        if options.busy_clips:
            with Site(folder / "busy") as site:
                neighbours(site, folder, options.busy_clips)


if __name__ == "__main__":
    main()
