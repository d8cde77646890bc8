"""The time and memory in which `earmark compare` opens an audit of a generated dataset.

The folder has a file for every row, or for every nth, each a link to one of a few generated tones.
The baseline is Python's own reader going through the same rows.
"""

import argparse
import csv
import json
import os
import random
import subprocess
import sys
import tempfile
import time
import wave
from pathlib import Path

import numpy as np

TONES, SECONDS, RATE = 500, 10, 16_000
WORDS = ["a", "dog", "barks", "while", "rain", "falls,", "someone", "speaks", "distant", "engine"]


def write_dataset(path: Path, rows: int) -> None:
    rng = random.Random(0)
    texts = [" ".join(rng.choices(WORDS, k=25)) for _ in range(10_000)]
    header = ["file_name", "caption", "clap_score"]
    cells = ((f"{n:07}.wav", rng.choice(texts), round(rng.random(), 4)) for n in range(rows))
    with path.open("w", newline="") as file:
        if path.suffix == ".csv":
            csv.writer(file).writerow(header)
            csv.writer(file).writerows(cells)
        else:
            file.writelines(f"{json.dumps(dict(zip(header, x, strict=True)))}\n" for x in cells)


def write_audio(folder: Path, rows: int, every: int) -> None:
    folder.mkdir()
    times = np.arange(SECONDS * RATE) / RATE
    for place, row in enumerate(range(0, rows, every)):
        name = f"{folder}/{row:07}.wav"
        if place >= TONES:
            os.link(f"{folder}/{place % TONES * every:07}.wav", name)
            continue
        with wave.open(name, "wb") as file:
            file.setparams((1, 2, RATE, 0, "NONE", ""))
            file.writeframes((9000 * np.sin(2 * np.pi * (200 + place) * times)).astype("<i2"))


def earmark(home: Path, *arguments: object) -> str:
    """Runs a command, and gives its seconds, its processor seconds and its largest memory."""
    start = time.perf_counter()
    command = [sys.executable, "-m", "webapp", *map(str, arguments), "--json"]
    process = subprocess.Popen(command, env=os.environ | {"EARMARK_HOME": str(home)})
    _, status, usage = os.wait4(process.pid, 0)
    assert status == 0
    seconds, processor = time.perf_counter() - start, usage.ru_utime + usage.ru_stime
    return f"{seconds:.1f} s ({processor:.1f} s of processor), {usage.ru_maxrss / 1024:.0f} MB"


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--rows", type=int, default=1_000_000)
    parser.add_argument("--clips", type=int, default=300)
    parser.add_argument("--format", choices=["csv", "jsonl"], default="csv")
    parser.add_argument("--every", type=int, default=1, help="only every nth row has audio")
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as name:
        dataset, audio = Path(name, f"generated.{options.format}"), Path(name, "audio")
        write_dataset(dataset, options.rows)
        write_audio(audio, options.rows, options.every)
        start = time.perf_counter()
        with dataset.open(newline="") as lines:
            sum(
                1
                for _ in (csv.reader(lines) if options.format == "csv" else map(json.loads, lines))
            )
        baseline = time.perf_counter() - start
        flags = "--candidates", dataset, "--clips", options.clips, "--no-serve"
        opening = earmark(Path(name, "home"), "compare", audio, *flags)
        print(f"{options.rows:,} rows, {dataset.stat().st_size / 1e6:.0f} MB")
        print(f"Parsing them alone: {baseline:.1f} s\nOpening the audit, in a new site: {opening}")
