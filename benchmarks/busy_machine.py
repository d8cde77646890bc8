"""An import, an export and raters' submits, on an idle machine and beside other busy programs.

The import and the export are jobs of a running server, timed from their start to their end. The
submits are timed while the server trains the paper's GRU. All clips and captions are generated.
"""

import statistics
import subprocess
import sys
import tempfile
import time
import zipfile
from contextlib import ExitStack, contextmanager
from pathlib import Path

import click
import numpy as np
import soundfile

from benchmarks.next_clip import api_client, rate_one
from tests.sites import Site, wait_until

RATE = 16_000


@contextmanager
def busy_programs(count):
    """Each in a session of its own, as other people's are: Linux shares cores between sessions."""
    with ExitStack() as stack:
        for _ in range(count):
            command = [sys.executable, "-c", "while True: pass"]
            process = stack.enter_context(subprocess.Popen(command, start_new_session=True))
            stack.callback(process.kill)
        yield


def write_dataset(folder, clips):
    rows = [
        f"{n}.wav,A machine hums {n % 9} times for rater {r}" for n in range(clips) for r in "abc"
    ]
    with zipfile.ZipFile(path := folder / "dataset.zip", "w") as archive:
        archive.writestr("captions.csv", "\n".join(["file_name,caption", *rows]))
        for number in range(clips):
            tone = 0.3 * np.sin(2 * np.pi * (200 + number) * np.arange(10 * RATE) / RATE)
            soundfile.write(folder / "tone.wav", tone, RATE)
            archive.write(folder / "tone.wav", f"{number}.wav")
    return path


def seconds_until_done(admin, job):
    began = time.perf_counter()
    url, unfinished = f"jobs/{job['id']}/", ("queued", "running")
    wait_until(lambda: admin.get(url).json()["state"] not in unfinished, seconds=600, every=0.2)
    assert admin.get(url).json()["state"] == "done", admin.get(url).json()
    return time.perf_counter() - began


def import_and_export(admin, dataset):
    batch = f"imports/{admin.post('imports/').json()['id']}/"
    admin.post(f"{batch}files/", files={"file": (dataset.name, dataset.read_bytes())})
    importing = seconds_until_done(admin, admin.post(f"{batch}start/").json())
    export = admin.post("exports/", json={"with_audio": True}).json()
    return importing, seconds_until_done(admin, export["job"])


def submit_times(rater, count):
    """Milliseconds for getting a clip and submitting its caption."""
    for _ in range(count):
        began = time.perf_counter()
        assert rate_one(rater)
        yield 1000 * (time.perf_counter() - began)
        time.sleep(0.1)


@click.command(help=__doc__)
@click.option("--clips", default=100)
@click.option("--programs", default=4, help="How many other programs keep a core busy each.")
@click.option("--submits", default=100)
def main(clips, programs, submits):
    with tempfile.TemporaryDirectory() as folder, Site(Path(folder) / "home") as site:
        dataset, admins = write_dataset(Path(folder), clips), []
        for slug in ("first", "idle", "busy"):
            site.run("project", "create", slug, "--language", "en")
            admins.append(site.api(slug, slug, "admin"))
        (key,) = site.call("benchmarks.rating_rows.make", slug="ward", clips=2 * submits + 2)
        site.serve()
        first, idle, busy = admins
        import_and_export(first, dataset)  # Waits for the workers, and fills the caches.
        alone = import_and_export(idle, dataset)
        with busy_programs(programs):
            beside = import_and_export(busy, dataset)
        print(f"| Job | Idle | {programs} busy programs | Times as long |\n|---|--:|--:|--:|")
        for name, a, b in zip(("Import", "Export"), alone, beside, strict=True):
            print(f"| {name}, {clips} clips | {a:.1f} s | {b:.1f} s | {b / a:.1f} |", flush=True)

        run = idle.post("runs/", json={"model": "gru", "features": "lms128", "epochs": 100})
        job = f"jobs/{run.raise_for_status().json()['job']['id']}/"
        wait_until(lambda: idle.get(job).json()["stage"] == "Training", seconds=600, every=0.5)
        print(
            "\n| Submits during training | Median | 95th percentile | Slowest |\n|---|--:|--:|--:|"
        )
        for count in (0, programs):
            with busy_programs(count), api_client(site, "ward", key["token"]) as rater:
                times = list(submit_times(rater, submits))
            assert idle.get(job).json()["state"] == "running", "Training ended early: add clips."
            percentile = statistics.quantiles(times, n=20, method="inclusive")[-1]
            figures = statistics.median(times), percentile, max(times)
            print(f"| {count} busy programs |", *(f"{ms:.0f} ms |" for ms in figures), flush=True)


if __name__ == "__main__":
    main()
