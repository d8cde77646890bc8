"""Time and memory of importing and exporting, as the commands and a running server do them.

Labels are the hospital data of Wu, Dinkel and Yu; its larger copies repeat it under other names.
The WAV clips are generated noise. Every command starts a new process, which is in its time.
"""

import argparse
import csv
import statistics
import tempfile
import time
import wave
from collections.abc import Iterator
from pathlib import Path

import numpy as np

from annotation.exporting.layouts import AUDIOFOLDER, LAYOUTS
from benchmarks.millions import measure
from tests.shared import SHARED
from tests.sites import Site

HOSPITAL = SHARED / "data/hospital/hospital_cn_all.csv"
RATE = 44_100

Row = tuple[str, float, str]


def timed(site: Site, *arguments: object) -> tuple[float, str]:
    """Seconds, and the peak memory of the command's process."""
    run = measure("-m", "webapp", *arguments, env=site.env)
    return run.seconds, f"{run.megabytes:.0f} MB"


def write_labels(path: Path, rows: int, copies: int) -> Path:
    with HOSPITAL.open(encoding="utf-8", newline="") as file:
        header, *body = list(csv.reader(file, delimiter="\t"))[: rows + 1]
    with path.open("w", encoding="utf-8", newline="") as file:
        writer = csv.writer(file, delimiter="\t")
        writer.writerow(header)
        for copy in range(copies):
            writer.writerows([*row[:7], f"{copy}-{row[7]}", row[8]] for row in body)
    return path


def write_clips(folder: Path, count: int) -> Path:
    folder.mkdir()
    generator = np.random.default_rng(0)
    for number in range(count):
        with wave.open(str(folder / f"{number}.wav"), "wb") as file:
            file.setparams((1, 2, RATE, 0, "NONE", ""))
            file.writeframes(generator.normal(0, 3000, 10 * RATE).astype("<i2").tobytes())
    return folder


def label_commands(site: Site, folder: Path, rows: int) -> Iterator[Row]:
    first: dict[str, float] = {}
    for slug, copies in (("one", 1), ("ten", 10)):
        site.run("project", "create", slug, "--language", "zh")
        labels = write_labels(folder / f"{slug}.csv", rows, copies)
        for name, target in (("import", labels), ("export", folder / f"{slug}-out.csv")):
            seconds, memory = timed(site, name, slug, target)
            ratio = f", {seconds / first[name]:.1f} times as long" if name in first else ""
            first.setdefault(name, seconds)
            yield f"`earmark {name}`, {rows * copies:,} rows", seconds, memory + ratio
    yield f"The same {rows:,} rows again", *timed(site, "import", "one", folder / "one.csv")


def clip_commands(site: Site, folder: Path, clips: int) -> Iterator[Row]:
    for count in (max(1, clips // 10), clips):
        slug = f"wav-{count}"
        site.run("project", "create", slug, "--language", "en")
        seconds, memory = timed(site, "import", slug, write_clips(folder / slug, count))
        name = f"`earmark import`, {count:,} ten-second WAV clips (44.1 kHz, mono)"
        yield name, seconds, f"{memory}, {count / seconds:.1f} clips a second"


def served(site: Site, folder: Path, rows: int) -> Iterator[Row]:
    admin = site.api("one", "admin", "admin")
    site.run("project", "create", "busy", "--language", "zh", "--no-require-listening")
    site.run("import", "busy", write_clips(folder / "busy", 1))
    importer, rater = site.api("busy", "importer", "admin"), site.api("busy", "rater", "rater")
    site.serve()
    for layout in (key for key in LAYOUTS if key != AUDIOFOLDER):
        runs = [
            admin.get(f"exports/captions/?layout={layout}").raise_for_status() for _ in range(3)
        ]
        seconds = statistics.median(run.elapsed.total_seconds() for run in runs)
        yield f"Export of {rows:,} rows from a server, `{layout}`", seconds, "median of 3"

    url = f"assignments/{rater.post('assignments/').json()['id']}/annotation/"
    answers = dict.fromkeys(["sounds", "sources", "qualities", "location"], "噪声")
    waits: list[float] = []

    def save() -> float:
        work = {"answers": answers, "caption": f"持续的噪声 {len(waits)}"}
        return rater.put(url, json=work).raise_for_status().elapsed.total_seconds()

    save()
    batch = f"imports/{importer.post('imports/').json()['id']}/"
    importer.post(f"{batch}files/", files={"file": ("a.csv", (folder / "one.csv").read_bytes())})
    began, job = time.perf_counter(), f"jobs/{importer.post(f'{batch}start/').json()['id']}/"
    while (state := importer.get(job).json()["state"]) in ("queued", "running"):
        waits.append(save())
        time.sleep(0.2)
    assert state == "done"
    note = f"{len(waits)} saves by a rater meanwhile, the slowest in {max(waits):.2f} s"
    yield f"Import of {rows:,} rows by a worker", time.perf_counter() - began, note


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--rows", type=int, default=11_126, help="rows of the hospital table")
    parser.add_argument("--clips", type=int, default=500, help="WAV clips")
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as scratch, Site(Path(scratch) / "home") as site:
        folder = Path(scratch)
        site.run("project", "create", "first", "--language", "en")
        start = timed(site, "project", "create", "second", "--language", "en")
        print("| Work | Seconds | Notes |\n|---|---|---|")
        for rows in (
            [("Baseline: a command that does next to nothing", *start)],
            label_commands(site, folder, options.rows),
            clip_commands(site, folder, options.clips),
            served(site, folder, options.rows),
        ):
            for name, seconds, note in rows:
                print(f"| {name} | {seconds:.2f} | {note} |", flush=True)


if __name__ == "__main__":
    main()
