"""Large projects: what they cost in memory, and what they cost a rater in another project.

All clips, captions and raters are generated. Every command starts a new process.
"""

import argparse
import csv
import random
import statistics
import tempfile
import threading
import time
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from itertools import accumulate
from pathlib import Path

import httpx

from benchmarks.import_export import timed
from tests.crowd import ScriptedRater
from tests.sites import Site, wait_until

VOCABULARY = 30_000


def captions() -> Iterator[str]:
    """Of 6 to 16 words, whose frequencies follow Zipf's law."""
    chance = random.Random(0)
    words = ["".join(chance.choices("abcdefghiklmnoprstu", k=6)) for _ in range(VOCABULARY)]
    weights = list(accumulate(1 / rank for rank in range(1, VOCABULARY + 1)))
    while True:
        yield " ".join(chance.choices(words, cum_weights=weights, k=chance.randint(6, 16)))


def fill(clips: int) -> None:
    """Runs in the site. The rows are as wide as those of clips with recordings."""
    from django.db import transaction

    from annotation.models import Caption
    from earmark.progress import batched
    from projects.models import Clip
    from tests.factories import make_project

    project, texts = make_project("large", "en"), captions()
    for numbers in batched(range(clips), 5000):
        with transaction.atomic():
            made = Clip.objects.bulk_create(
                Clip(
                    project=project, name=f"{n * 7919 % clips:011}.flac", duration=10,
                    content_hash=f"{n:064x}", original=f"{n:090}.flac", audio=f"{n:090}.flac",
                    source=f"https://example.org/sounds/{n}", peaks=bytes(400),
                )
                for n in numbers
            )  # fmt: skip
            Caption.objects.bulk_create(
                Caption(
                    project=project, clip=clip, language="en", text=text, words=text,
                    origin="imported",
                )
                for clip, text in zip(made, texts, strict=False)
            )  # fmt: skip


def hold_everything() -> str:
    """The baseline, which runs in the site: the peak memory of reading all clips into a list."""
    import resource

    from annotation.corpus_queries import stream_clips
    from projects.models import Project

    list(stream_clips(Project.objects.get(slug="large")))
    return f"{resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1024:.0f} MB"


def memory(site: Site, folder: Path, clips: int) -> None:
    site.call("benchmarks.large_project.fill", clips=clips)
    print(f"| {clips:,} clips | Time | Peak memory |\n|---|--:|--:|")
    began = time.perf_counter()
    peak = site.call("benchmarks.large_project.hold_everything")
    seconds = time.perf_counter() - began
    print(f"| Baseline: only reading them into a list | {seconds:.0f} s | {peak} |")
    for command in (["stats"], ["snapshot"], ["export", folder / "large.csv"]):
        seconds, peak = timed(site, command[0], "large", *command[1:])
        print(f"| `earmark {command[0]}` | {seconds:.0f} s | {peak} |", flush=True)


def dataset_page(site: Site) -> None:
    link = site.json("member", "add", "large", "admin", "--role", "admin")["link"]
    site.serve()
    with httpx.Client(base_url=site.url, follow_redirects=True, timeout=600) as browser:
        browser.get(path := httpx.URL(link).path)
        browser.post(path, headers={"X-CSRFToken": browser.cookies["csrftoken"]})
        times: dict[bool, list[float]] = {False: [], True: []}
        while len(times[True]) < 10:
            page = browser.get("/p/large/dataset/").raise_for_status()
            times["Count again" in page.text].append(1000 * page.elapsed.total_seconds())
            time.sleep(1)
    for has_figures, title in ((False, "its job's progress"), (True, "its figures")):
        own = times[has_figures]
        spread = f"median {statistics.median(own):.0f} ms, slowest {max(own):.0f} ms"
        print(f"| The Dataset page, with {title} | {spread} | |", flush=True)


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
    parser.add_argument("--clips", type=int, default=400_000, help="for memory; 0 skips it")
    parser.add_argument("--busy-clips", type=int, default=50_000, help="beside the rater; 0 skips")
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as scratch:
        folder = Path(scratch)
        if options.busy_clips:
            with Site(folder / "busy") as site:
                neighbours(site, folder, options.busy_clips)
        if options.clips:
            with Site(folder / "large") as site:
                print()
                memory(site, folder, options.clips)
                dataset_page(site)


if __name__ == "__main__":
    main()
