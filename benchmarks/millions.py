"""Import, snapshot and export of millions of captions, beside a bare script and the last release.

All rows are generated. Each clip has one caption, as in FusionAudio, and the names come in no
order. Every command starts a new process, which is in its time. The bare script always uses SQLite.
"""

import argparse
import csv
import filecmp
import json
import os
import random
import re
import subprocess
import sys
import tempfile
import time
from base64 import urlsafe_b64encode
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from itertools import accumulate, islice
from pathlib import Path

from benchmarks.release import RELEASE, release_site
from tests.sites import Site

VOCABULARY = 30_000
PHRASES = 100_000
BARE_SCRIPT = Path(__file__).with_name("bare_script.py")
TIMES_THE_BARE_SCRIPT = {"import": 10, "snapshot": 6, "export": 6}
GROWTH_ALLOWED = 1.2  # Ten times the rows may take twelve times as long.


def captions() -> Iterator[str]:
    """Of 6 to 16 words, whose frequencies follow Zipf's law. Each joins two phrases, for speed."""
    chance = random.Random(0)
    words = ["".join(chance.choices("abcdefghiklmnoprstu", k=6)) for _ in range(VOCABULARY)]
    weights = list(accumulate(1 / rank for rank in range(1, VOCABULARY + 1)))
    phrases = [
        " ".join(chance.choices(words, cum_weights=weights, k=chance.randint(3, 8)))
        for _ in range(PHRASES)
    ]
    while True:
        yield " ".join(chance.choices(phrases, k=2))


def write_files(folder: Path, rows: int, files: int) -> list[Path]:
    """`files` label files of `rows` rows each, with names like AudioSet's."""
    chance, texts = random.Random(1), captions()
    paths = [folder / f"generated-{number}.csv" for number in range(files)]
    for path in paths:
        with path.open("w", encoding="utf-8", newline="") as file:
            writer = csv.writer(file)
            writer.writerow(["file_name", "caption"])
            writer.writerows(
                (f"Y{urlsafe_b64encode(chance.randbytes(9)).decode()}.wav", f"{text.capitalize()}.")
                for text in islice(texts, rows)
            )
    return paths


@dataclass(frozen=True)
class Run:
    seconds: float
    cpu_seconds: float  # Without those of a PostgreSQL server.
    megabytes: float  # The peak. Linux starts it at the size of the process that measures.
    output: str


def measure(*arguments: object, env: Mapping[str, str] | None = None) -> Run:
    """Runs Python with these arguments."""
    command = [sys.executable, *map(str, arguments)]
    with tempfile.TemporaryFile("w+") as output, tempfile.TemporaryFile("w+") as errors:
        began = time.perf_counter()
        process = subprocess.Popen(command, env=env, stdout=output, stderr=errors)
        _, status, usage = os.wait4(process.pid, 0)
        seconds = time.perf_counter() - began
        output.seek(0)
        errors.seek(0)
        assert status == 0, errors.read()
        megabytes = usage.ru_maxrss / (1024**2 if sys.platform == "darwin" else 1024)
        return Run(seconds, usage.ru_utime + usage.ru_stime, megabytes, output.read())


def report(rows: int, work: str, run: Run, result: str = "", target: str = "") -> None:
    figures = f"{run.seconds:.1f} s | {run.cpu_seconds:.1f} s | {run.megabytes:,.0f} MB"
    print(f"| {rows:,} | {work} | {figures} | {result} | {target} |", flush=True)


def run_bare_script(paths: Sequence[Path], rows: int) -> float:
    """The seconds that it takes to store the rows and write them out again."""
    with tempfile.TemporaryDirectory() as scratch:
        database = Path(scratch, "bare.db")
        stored = measure(BARE_SCRIPT, "store", database, *paths)
        written = measure(BARE_SCRIPT, "write", database, Path(scratch, "out.csv"))
    both = Run(
        stored.seconds + written.seconds,
        stored.cpu_seconds + written.cpu_seconds,
        max(stored.megabytes, written.megabytes),
        "",
    )
    for work, run in (("storing", stored), ("writing out", written), ("both", both)):
        report(rows, f"Bare script, {work}", run)
    return both.seconds


def run_commands(
    site: Site, paths: Sequence[Path], names: Sequence[str]
) -> Iterator[tuple[str, Run]]:
    """Runs the named commands in a new project. The export is `out.csv` in the site's folder."""
    site.run("project", "create", "large", "--language", "en")
    arguments = {"import": paths, "export": [site.home / "out.csv"]}
    for name in names:
        own = arguments.get(name, [])
        yield name, measure("-m", "webapp", name, "large", *own, "--json", env=site.env)


def compare(
    paths: Sequence[Path],
    rows: int,
    names: Sequence[str],
    *,
    with_release: bool,
    one_file: Mapping[str, Run] | None = None,
) -> dict[str, Run]:
    """Prints the rows of the table for one size. Growth is measured against `one_file`."""
    bare, runs = run_bare_script(paths, rows), {}
    with tempfile.TemporaryDirectory() as scratch, Site(Path(scratch, "today")) as site:
        for name, run in run_commands(site, paths, names):
            runs[name] = run
            result, target = f"{run.seconds / bare:.1f} times the bare script", ""
            if one_file:
                result += f", {run.seconds / one_file[name].seconds:.1f} times one file"
                target = f"{GROWTH_ALLOWED * len(paths):.0f} times one file, 1 GB"
            elif name in TIMES_THE_BARE_SCRIPT:
                target = f"{TIMES_THE_BARE_SCRIPT[name]} times"
            report(rows, f"`earmark {name}`", run, result, target)
            if name == "export":
                assert json.loads(run.output)["captions"] == rows, run.output
        if with_release:
            with release_site(Path(scratch, "release")) as release:
                for name, run in run_commands(release, paths, names):
                    result = f"{run.seconds / bare:.1f} times the bare script"
                    if name == "snapshot":
                        result += check_digests(run, runs[name])
                    elif name == "export":
                        result += check_exports(release.home, site.home)
                    report(rows, f"{RELEASE}: `earmark {name}`", run, result)
    return runs


def check_digests(*snapshots: Run) -> str:
    digests = {json.loads(run.output)["digest"] for run in snapshots}
    assert len(digests) == 1, f"The snapshots' digests differ: {digests}"
    return "; the same digest as today"


def check_exports(*homes: Path) -> str:
    old, new = (home / "out.csv" for home in homes)
    assert filecmp.cmp(old, new, shallow=False), "The exported rows differ."
    cards = [(home / "out.card.md").read_text(encoding="utf-8") for home in homes]
    old_card, new_card = (re.sub(r"Version: .*", "", card) for card in cards)
    assert old_card == new_card, "The dataset cards differ."
    return "; the same bytes and card as today"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--rows", type=int, default=400_000, help="in each file")
    parser.add_argument("--files", type=int, default=10, help="in the large run; 1 skips that run")
    parser.add_argument(
        "--release",
        choices=["never", "small", "always"],
        default="small",
        help=f"in which runs {RELEASE} takes part; its time grows with the square of the rows",
    )
    parser.add_argument(
        "--then",
        nargs="*",
        choices=["snapshot", "export", "stats"],
        default=["snapshot", "export"],
        help="the commands after the import",
    )
    options = parser.parse_args()
    names = ["import", *options.then]
    print("| Generated rows | Work | Time | CPU time | Peak memory | Result | Target |")
    print("|--:|---|--:|--:|--:|---|---|")
    with tempfile.TemporaryDirectory() as scratch:
        paths = write_files(Path(scratch), options.rows, options.files)
        small = compare(paths[:1], options.rows, names, with_release=options.release != "never")
        if options.files > 1:
            rows = options.rows * options.files
            compare(paths, rows, names, with_release=options.release == "always", one_file=small)


if __name__ == "__main__":
    main()
