"""How long the dashboard, clip browser and review queue take on a large, fully rated project.

The text is the paper's hospital labels with their English translations, repeated. Raters, times,
flags and decisions are generated. The baseline works each page's figures out from the annotations
themselves, and is timed without HTTP or rendering.
"""

import argparse
import os
import statistics
import tempfile
import time
from collections.abc import Callable
from functools import partial
from pathlib import Path

import httpx

from tests.sites import Site
from webapp.site import open_site


def median_ms(work: Callable[[], object], runs: int) -> tuple[float, float]:
    times = []
    for _ in range(runs):
        start = time.perf_counter()
        work()
        times.append(1000 * (time.perf_counter() - start))
    return statistics.median(times), max(times)


def measure(site: Site, clips: int, raters: int, runs: int) -> None:
    from django.conf import settings
    from django.db import connection
    from django.test.utils import CaptureQueriesContext

    from benchmarks import rated_project as rated
    from tests.factories import client_of

    admin, rater = rated.build(clips, raters)
    project, local = admin.project, client_of(admin)
    pages = {
        "Dashboard": ("progress/", rated.plain_dashboard),
        "Browser": ("clips/", None),
        "Browser, last page": ("clips/?page=99999", None),
        "Browser, a rare word": ("clips/?q=婴儿", lambda it: rated.plain_search(it, "婴儿")),
        "Browser, a common word": ("clips/?q=声", lambda it: rated.plain_search(it, "声")),
        "Browser, English words": ("clips/?q=doctor+patient", None),
        "Browser, search and filters": (f"clips/?q=医生&scene=home&rater={rater.pk}", None),
        "Browser, duplicates": ("clips/?only=duplicate", None),
        "Browser, without captions": ("clips/?only=uncaptioned", None),
        "Review": ("review/", rated.plain_queue),
        "Review, page 100": ("review/?page=100", None),
        "Review, one rater": (f"review/?rater={rater.pk}", None),
        "Flagged clips": ("review/flags/", None),
    }
    site.serve("--no-workers")  # They would still be starting while the first page is timed.
    name = settings.SESSION_COOKIE_NAME
    print(f"{clips:,} clips, {project.assessments.count():,} annotations, {raters:,} raters\n")
    print("| Page | Median | Slowest | Queries | Baseline |\n|---|---|---|---|---|")
    with httpx.Client(cookies={name: local.cookies[name].value}, timeout=60) as remote:
        for title, (page, baseline) in pages.items():
            path = f"/p/{project.slug}/{page}"
            with CaptureQueriesContext(connection) as captured:
                assert local.get(path, headers={"Host": "localhost"}).status_code == 200
            queries = len(captured)

            def fetch(path: str = path) -> None:
                remote.get(site.url + path).raise_for_status()

            fetch()
            median, slowest = median_ms(fetch, runs)
            plain = f"{median_ms(partial(baseline, project), 1)[0]:,.0f} ms" if baseline else ""
            print(f"| {title} | {median:.0f} ms | {slowest:.0f} ms | {queries} | {plain} |")
    print(f"\nKeeping the figures up to date adds {rated.upkeep_ms(project):.1f} ms to a submit.")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--clips", type=int, default=37_070)
    parser.add_argument("--raters", type=int, default=30)
    parser.add_argument("--runs", type=int, default=9)
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as folder, Site(Path(folder, "home")) as site:
        os.environ.update(site.env)
        open_site()
        measure(site, options.clips, options.raters, options.runs)


if __name__ == "__main__":
    main()
