"""Fifty raters at once while a model trains. Clips, captions and raters are generated.

python -m benchmarks.campaign                                          the embedded stack
python -m tests.services python -m benchmarks.campaign --deployed      PostgreSQL, Redis, S3
"""

import argparse
import statistics
import tempfile
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack
from pathlib import Path

from tests.crowd import ScriptedRater
from tests.services import deployed_site
from tests.sites import Site, wait_until

PERIOD_SECONDS = 2
CAPTIONS = ["医生和病人在病房里说话", "走廊里传来脚步声", "监护仪滴滴作响"]


def rate_steadily(rater: ScriptedRater, first: float, turns: int) -> None:
    for turn in range(turns):
        time.sleep(max(0, first + turn * PERIOD_SECONDS - time.monotonic()))
        if not rater.rate_one():
            raise RuntimeError("The clips ran out.")


def campaign(site: Site, tokens: list[str], seconds: int, title: str) -> None:
    raters = [ScriptedRater(site, token) for token in tokens]
    began, turns = time.monotonic(), seconds // PERIOD_SECONDS
    firsts = [began + PERIOD_SECONDS * place / len(raters) for place in range(len(raters))]
    with ThreadPoolExecutor(len(raters)) as pool:
        list(pool.map(rate_steadily, raters, firsts, [turns] * len(raters)))
    took = time.monotonic() - began
    stored = site.call("tests.campaign.raters_captions")
    acknowledged = [caption for rater in raters for caption in rater.acknowledged]
    waits = [1000 * wait for rater in raters for wait in rater.submit_seconds]
    print(
        f"| {title} | {len(waits):,} in {took:.0f} s | {statistics.median(waits):.0f} ms "
        f"| {statistics.quantiles(waits, n=20)[-1]:.0f} ms | {max(waits):.0f} ms "
        f"| {sum(rater.faults.total() for rater in raters)} "
        f"| {len(set(acknowledged) - set(stored))} | {len(stored) - len(set(stored))} |",
        flush=True,
    )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--deployed", action="store_true")
    parser.add_argument("--raters", type=int, default=50)
    parser.add_argument("--seconds", type=int, default=120)
    options = parser.parse_args()
    baseline_seconds = options.seconds // 6
    submits = options.raters * (options.seconds + baseline_seconds) // PERIOD_SECONDS
    with ExitStack() as stack:
        folder = Path(stack.enter_context(tempfile.TemporaryDirectory()))
        site = stack.enter_context(
            deployed_site(folder) if options.deployed else Site(folder / "a")
        )
        size = {"clips": submits // 3 + 100, "raters": options.raters}
        tokens = site.call("tests.campaign.prepare", **size, seconds=10, captions=CAPTIONS)
        admin = site.api("ward", "admin", "admin")
        if not options.deployed:
            site.serve()
        print(
            "| | Submits | Median | 95% | Slowest | Errors | Lost | Doubled |\n" + "|---" * 8 + "|"
        )
        campaign(site, tokens, baseline_seconds, "Baseline: nothing else runs")

        run = f"runs/{admin.post('runs/', json={'model': 'gru', 'epochs': 1000}).json()['id']}/"

        def job() -> dict[str, str]:
            return admin.get(run).json()["job"]

        wait_until(lambda: job()["stage"] == "Training", 600, every=1)
        campaign(site, tokens, options.seconds, "While the GRU trains")
        if job()["state"] != "running":
            raise RuntimeError(f"Training did not last: {job()}")


if __name__ == "__main__":
    main()
