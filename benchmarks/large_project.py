"""What a large project's long writes cost a rater in another project, beside release 1.1.0.

A turn is three requests: the next clip, its sound, and the submit. All data is generated.
"""

import argparse
import statistics
import tempfile
import threading
import time
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import httpx

from benchmarks.millions import write_files
from benchmarks.release import RELEASE, release_site
from tests import crowd
from tests.sites import Site, wait_until

DATA = "large_project_data"
PATIENCE_SECONDS = 1800


class Rater:
    """Takes turns while some work runs, and prints a row of the table for it."""

    def __init__(self, site: Site, token: str, version: str) -> None:
        self.script, self.version = crowd.ScriptedRater(site, token), version
        self.script.rate_one()

    def rate_during(self, title: str, work: Callable[[], object], slowing: float = 1) -> None:
        """Each pause between turns is `slowing` times as long as the one before."""
        over, turns = threading.Event(), list[float]()

        def rate() -> None:
            while not (turns and over.wait(0.3 * slowing ** len(turns))):
                began = time.perf_counter()
                if not self.script.rate_one():
                    raise RuntimeError("The clips ran out.")
                turns.append(time.perf_counter() - began)

        self.script.faults.clear()
        with ThreadPoolExecutor() as pool:
            rating, began = pool.submit(rate), time.perf_counter()
            try:
                work()
            except AssertionError as error:  # On SQLite, the release cannot delete so many rows.
                if self.version != RELEASE:
                    raise
                title += f", which failed: {str(error).rpartition(': ')[2].strip()}"
            finally:
                over.set()
            seconds = time.perf_counter() - began
            rating.result()
        print(
            f"| {title} | {self.version} | {seconds:.0f} s | {len(turns)} "
            f"| {statistics.median(turns):.2f} s | {max(turns):.2f} s | 1 s "
            f"| {self.script.faults.total()} |",
            flush=True,
        )


def measure(site: Site, version: str, folder: Path, options: argparse.Namespace) -> None:
    site.env["PYTHONPATH"] += f":{folder / 'shared'}"
    token = site.call(f"{DATA}.fill_for_rater")
    size = {"clips": options.clips, "systems": options.systems, "references": 10}
    systems = site.call(f"{DATA}.fill_for_study", **size)
    site.call(f"{DATA}.fill_for_deletion", rows=options.rows)
    if version != RELEASE:
        site.call("benchmarks.large_project.gather_statistics")
    admin = site.api("judged", "admin", "admin")
    site.serve()
    rater = Rater(site, token, version)

    def open_study() -> None:
        study = {"name": "Generated", "systems": systems, "references_shown": 10}
        admin.post("studies/", json=study, timeout=PATIENCE_SECONDS).raise_for_status()

    def delete() -> None:
        site.call(f"{DATA}.delete_project")
        if version != RELEASE:  # Its request does everything.
            site.call("benchmarks.large_project.wait_for_removal")

    rater.rate_during("Nothing", lambda: time.sleep(5))
    title = f"Opening a study of {options.clips:,} clips and {options.systems} systems"
    rater.rate_during(title, open_study)
    rater.rate_during(f"Deleting a project of {options.rows:,} captions", delete)
    if version == RELEASE:
        return
    if not site.env.get("DATABASE_URL"):
        # The rater comes at every stage of it, until a pause is long enough for it to end.
        rewrite = "benchmarks.large_project.rewrite_database"
        rater.rate_during("Then rewriting the database", lambda: site.call(rewrite), slowing=1.2)
    if options.imported_rows:
        other_work(site, rater, folder, options.imported_rows)


def other_work(site: Site, rater: Rater, folder: Path, rows: int) -> None:
    (labels,) = write_files(folder, rows, 1)
    site.run("project", "create", "imported", "--language", "en")
    admin = site.api("imported", "admin", "admin")

    def finish(response: httpx.Response) -> None:
        started = response.raise_for_status().json()
        job = f"jobs/{started.get('job', started)['id']}/"
        wait_until(lambda: admin.get(job).json()["state"] not in ("queued", "running"), 900, 1)
        if admin.get(job).json()["state"] != "done":
            raise RuntimeError(admin.get(job).text)

    for title, work in {
        f"Importing {rows:,} rows": lambda: site.run("import", "imported", labels),
        "Taking their snapshot": lambda: finish(admin.post("snapshots/", json={})),
        "Exporting them": lambda: finish(admin.post("exports/", json={"layout": "csv"})),
        "Backing up the site": lambda: site.run("backup", folder / "site.zip"),
    }.items():
        rater.rate_during(title, work)


def gather_statistics() -> None:
    """As importing would have."""
    from django.apps import apps

    from projects.planner import refresh_statistics

    refresh_statistics(*apps.get_models())


def wait_for_removal() -> None:
    from projects.models import Project

    hidden = Project.with_hidden.filter(hidden_until__isnull=False)
    wait_until(lambda: not hidden.exists(), PATIENCE_SECONDS, 0.5)


def rewrite_database() -> None:
    """Tries as a worker does, but again at once instead of a minute later."""
    from earmark.runtime.folders import cache_folder
    from projects import sqlite

    def is_done() -> bool:
        sqlite.compact_if_requested()
        return not (cache_folder("locks") / "compaction-requested").exists()

    sqlite.RETRY_SECONDS = 0
    wait_until(is_done, PATIENCE_SECONDS)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--clips", type=int, default=10_000, help="in the study")
    parser.add_argument("--systems", type=int, default=50, help="in the study")
    parser.add_argument("--rows", type=int, default=1_000_000, help="in the deleted project")
    parser.add_argument(
        "--imported-rows", type=int, default=0, help="also import, freeze, export and back up"
    )
    parser.add_argument("--no-release", action="store_true", help="leave out release 1.1.0")
    options = parser.parse_args()
    crowd.PATIENCE_SECONDS = PATIENCE_SECONDS
    print("| Meanwhile | Version | Time | Turns | Median turn | Longest turn | Target | Errors |")
    print("|---|---" + "|--:" * 6 + "|")
    with tempfile.TemporaryDirectory() as scratch:
        folder = Path(scratch)
        (folder / "shared").mkdir()  # On both sites' paths, with nothing else of today's code.
        (folder / "shared" / f"{DATA}.py").symlink_to(Path(__file__).resolve().with_stem(DATA))
        with Site(folder / "today") as site:
            measure(site, "today", folder, options)
        if not options.no_release:
            with release_site(folder / "release") as site:
                measure(site, RELEASE, folder, options)


if __name__ == "__main__":
    main()
