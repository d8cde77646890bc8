"""Timed scores: their speed beside sed_eval, and what they give on ActivityNet.

`speed` scores 1,000 generated clips with ten events each. `people` scores ActivityNet Captions'
second annotator (Krishna and others) against the first, beside systems that have the second's
sentences and not their times. `verdicts` counts how often generated systems with the right words
are said to know when.
"""

import argparse
import tempfile
import time
from collections import Counter
from pathlib import Path

import earmark
from benchmarks.simulators.timed import generated, jittered, without_timing
from earmark.events import events_as_json
from earmark.metrics.registry import MATCHES
from earmark.tables import csv_text
from tests.earmark.metrics.sed_eval_scores import sed_eval_scores
from tests.shared import SHARED
from tests.sites import Site


def rows_of(clips):
    return [
        (clip, *span, event["caption"])
        for clip, events in clips.items()
        for event in events
        for span in event["spans"]
    ]


def speed(clips, match):
    references = generated(clips, 10)
    sides = {"references.csv": rows_of(references), "mine.csv": rows_of(jittered(references, 1))}
    with tempfile.TemporaryDirectory() as folder, Site(Path(folder, "home")) as site:
        for name, rows in sides.items():
            text = csv_text(["file_name", "onset", "offset", "caption"], rows)
            Path(folder, name).write_text(text, "utf-8")
        truth, mine = (Path(folder, name) for name in sides)
        began = time.perf_counter()
        site.run("score", truth, "--candidates", mine, "--match", match, "--json")
        print(f"earmark score, with controls and tests: {time.perf_counter() - began:.1f} s")
    few = {f"clip{number}.wav" for number in range(clips // 10)}
    parts = ([row for row in rows if row[0] in few] for rows in sides.values())
    began = time.perf_counter()
    sed_eval_scores(*parts)
    print(f"Baseline: sed_eval on a tenth of the clips: {time.perf_counter() - began:.1f} s")


def people(clips, match):
    paths = (SHARED / f"data/timed/activitynet_val_{number}.json" for number in (1, 2))
    first, second = (earmark.read_labels(path, timed=True) for path in paths)
    person = {row.file_name: events_as_json(row.events) for row in second.rows[:clips]}
    truth = {
        row.file_name: events_as_json(row.events) for row in first.rows if row.file_name in person
    }
    durations = {name: clip.duration for name, clip in second.file.clips.items()}
    systems = {"second person": person, **without_timing(person, durations)}
    result = earmark.score(systems, truth, match=match)
    print(result)
    for name in list(systems)[1:]:
        p = result.p_value("second person", name, "overlap_f1")
        print(f"Second person against {name}: p = {p:.4f}")


def verdicts(clips, match, runs=40):
    said = Counter()
    for seed in range(runs):
        truth = generated(50, 3, seed=seed)
        others = generated(50, 3, seed=seed + runs)
        guessed = {
            clip: [
                own | {"spans": other["spans"]}
                for own, other in zip(events, others[clip], strict=True)
            ]
            for clip, events in truth.items()
        }
        usual = {
            clip: [own | {"spans": [[8, 14]]} for own in events] for clip, events in truth.items()
        }
        designs = {
            "random times": (guessed, truth),
            "the usual times of the data, for every clip": (usual, jittered(usual, 2, seed)),
            "times drawn like the data's": (
                jittered(usual, 2, seed + runs),
                jittered(usual, 2, seed),
            ),
            "true times, off by up to 2 s": (jittered(truth, 2, seed), truth),
        }
        for name, sides in designs.items():
            verdict = earmark.score(*sides, metrics="overlap_f1", match=match).findings[0]
            said[name] += "knows when" in verdict
    for name, count in said.items():
        print(f"{name}: said to know when in {count} of {runs} runs")


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("what", choices=["speed", "people", "verdicts"])
    parser.add_argument("--clips", type=int, default=1000)
    parser.add_argument("--match", choices=MATCHES, default="words")
    given = parser.parse_args()
    {"speed": speed, "people": people, "verdicts": verdicts}[given.what](given.clips, given.match)


if __name__ == "__main__":
    main()
