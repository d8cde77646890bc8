"""How soon `earmark compare` gives a working link on an empty data folder, beside its parts.

Usage: python -m benchmarks.one_step [CLIPS [PYTHON]]. PYTHON is that of the install to measure,
such as .venv-light/bin/python. The recordings are generated noisy tones of ten seconds.
"""

import csv
import re
import sys
import tempfile
import time
import wave
from pathlib import Path

import httpx
import numpy as np

from tests.sites import Site, wait_until

RATE, SECONDS = 44_100, 10


def write_inputs(folder: Path, clips: int) -> list[str]:
    """Returns the arguments that name them."""
    (audio := folder / "recordings").mkdir()
    rng, times = np.random.default_rng(0), np.arange(RATE * SECONDS) / RATE
    for number in range(clips):
        sound = 0.3 * np.sin(2 * np.pi * (200 + number) * times) + rng.normal(0, 0.03, len(times))
        with wave.open(str(audio / f"{number}.wav"), "wb") as file:
            file.setparams((1, 2, RATE, 0, "NONE", ""))
            file.writeframes((sound * 32767).astype("<i2").tobytes())
    arguments = [str(audio)]
    for name in "abc":
        rows = [(f"{n}.wav", f"system {name} hears tone {n}") for n in range(clips)]
        with (path := folder / f"{name}.csv").open("w", newline="") as stream:
            csv.writer(stream).writerows([("file_name", "caption_predicted"), *rows])
        arguments += ["--candidates", str(path)]
    return arguments


def seconds_to_link(site: Site, arguments: list[str]) -> float:
    """Until the printed link has answered with its page."""
    site.log.write_text("")
    began = time.perf_counter()
    server = site.start("compare", *arguments, "--port", site.port)
    link = wait_until(lambda: re.search(r"For listeners: (\S+)", site.log.read_text()), 600)[1]
    httpx.get(link, timeout=60).raise_for_status()
    took = time.perf_counter() - began
    server.terminate()
    server.wait()
    return took


def main(clips: str = "100", python: str = sys.executable) -> None:
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        arguments = write_inputs(folder, int(clips))
        print(f"| {clips} clips, three systems | Seconds |\n|---|---|")
        with Site(folder / "baseline") as site:
            site.python, began = python, time.perf_counter()
            site.run("project", "create", "plain", "--language", "en")
            site.run("import", "plain", arguments[0])
            print(
                f"| Baseline: `project create` and `import` | {time.perf_counter() - began:.1f} |"
            )
        with Site(folder / "home") as site:
            site.python = python
            for title in ("`compare`, until its link answers", "The same command again"):
                print(f"| {title} | {seconds_to_link(site, arguments):.1f} |")


if __name__ == "__main__":
    main(*sys.argv[1:])
