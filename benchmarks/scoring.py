"""Time and memory of scoring, from Python and by the command, beside pycocoevalcap.

The references are Clotho's (Drossos, Lipping and Virtanen). The systems are generated: each is a
clip's first reference with some of its words replaced. The 10,000 clips are generated too, by
changing the references in the same way, so that their n-grams do not simply repeat.
"""

import random
import subprocess
import sys
import tempfile
import time
from pathlib import Path

from pycocoevalcap.bleu.bleu import Bleu
from pycocoevalcap.cider.cider import Cider
from pycocoevalcap.rouge.rouge import Rouge

import earmark
from benchmarks.import_export import timed
from earmark.metrics.registry import WORD_METRICS
from earmark.tables import csv_text
from earmark.text.tokens import spaced_words
from tests.shared import SHARED
from tests.sites import Site

CLOTHO = SHARED / "data/clotho/clotho_captions_evaluation.csv"
ROUNDS = 3


def median_seconds(work):
    def once(number):
        began = time.perf_counter()
        work(number)
        return time.perf_counter() - began

    return sorted(map(once, range(ROUNDS)))[ROUNDS // 2]


class Generator:
    def __init__(self, clips):
        self.random = random.Random(0)
        self.words = [word for own in clips.values() for text in own for word in text.split()]

    def changed(self, text, share=0.3):
        chance = self.random
        return " ".join(
            chance.choice(self.words) if chance.random() < share else word for word in text.split()
        )

    def system(self, clips):
        return {clip: self.changed(own[0]) for clip, own in clips.items()}


def in_python(clips, generator):
    systems = [generator.system(clips) for _ in range(ROUNDS)]  # New each time, as in training.
    truth = {clip: [*map(spaced_words, own)] for clip, own in clips.items()}
    guesses = [{clip: [spaced_words(text)] for clip, text in own.items()} for own in systems]

    def coco_tools(number):
        Bleu().compute_score(truth, guesses[number], verbose=0)
        Rouge().compute_score(truth, guesses[number])
        Cider().compute_score(truth, guesses[number])

    def python(source):
        return median_seconds(lambda _: subprocess.run([sys.executable, "-c", source], check=True))

    yield "Baseline: starting Python", python("pass"), ""
    yield "Starting Python and `import earmark`", python("import earmark"), ""
    yield "Baseline: pycocoevalcap, on tokenized text", median_seconds(coco_tools), ""
    prepare = lambda _: earmark.Scorer(clips, protocol="coco")  # noqa: E731
    scorer = prepare(0)
    yield "`Scorer`: preparing the references, once", median_seconds(prepare), ""
    yield "`Scorer`: one system, from raw text", median_seconds(lambda n: scorer(systems[n])), ""


def by_command(site, folder, clips, systems):
    rows = [(clip, text) for clip, own in clips.items() for text in own]
    (folder / "references.csv").write_text(csv_text(["file_name", "caption"], rows))
    arguments = ["score", folder / "references.csv", "--metrics", ",".join(WORD_METRICS), "--json"]
    for number, system in enumerate(systems):
        path = folder / f"{number}.csv"
        path.write_text(csv_text(["file_name", "caption_predicted"], system.items()))
        arguments += ["--candidates", path]
    return timed(site, *arguments)


def main():
    clips = dict(earmark.read_labels(CLOTHO))
    generator, real = Generator(clips), list(clips.values())
    many = {f"{n}.wav": [*map(generator.changed, real[n % len(real)])] for n in range(10_000)}
    rows = list(in_python(clips, generator))
    with tempfile.TemporaryDirectory() as name, Site(Path(name) / "home") as site:
        ten = [generator.system(clips) for _ in range(10)]
        rows.append(("`earmark score`, ten systems", *by_command(site, Path(name), clips, ten)))
        one = by_command(site, Path(name), many, [generator.system(many)])
        rows.append(("`earmark score`, one system on 10,000 clips", *one))
    print("| Work | Time | Peak memory |\n|---|--:|--:|")
    for title, seconds, memory in rows:
        print(f"| {title} | {seconds:.2f} s | {memory} |")


if __name__ == "__main__":
    main()
