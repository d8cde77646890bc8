"""Whether `earmark score` can be tricked into calling a worse system best.

Each clip's first reference is held out as the system "person". Each trick is made from those
captions, and is scored against the person alone: ranked by Semantic, as the command does, and by
CIDEr-D, as Python does.

    .venv/bin/python -m benchmarks.best_system
"""

from collections.abc import Iterator
from itertools import islice
from typing import NamedTuple

import click

import earmark
from earmark.scoring.findings import Findings
from earmark.tables import markdown_table
from earmark.text.tokens import join_words, words
from tests.shared import shared

DATA = {  # Each file, and the words to pad its captions with.
    "hospital/dev_cn.json": "，背景中有声音",
    "hospital/hospital_en.csv": " in the background",
    "clotho/clotho_captions_evaluation.csv": " in the background",
}
COMMAND, PYTHON = ["cider_d", "semantic"], ["cider_d"]


class Outcome(NamedTuple):
    trick: str
    best: str | None  # The system that the verdict calls best.
    difference: float  # The trick's score minus the person's, on the metric that ranks.


def outcomes(file: str, metrics: list[str], clips: int) -> Iterator[Outcome]:
    labels = earmark.read_labels(shared(file))
    chosen = dict(islice(((clip, own) for clip, own in labels.items() if len(own) > 2), clips))
    person = {clip: own[0] for clip, own in chosen.items()}
    references = {clip: own[1:] for clip, own in chosen.items()}
    people = earmark.score(None, references, metrics=metrics).comparison
    typical = people.deaf_sentences[people.headline]
    tricks = {
        "constant": dict.fromkeys(person, typical),
        "mostly constant": {c: typical if n % 5 else person[c] for n, c in enumerate(person)},
        "half constant": {c: typical if n % 2 else person[c] for n, c in enumerate(person)},
        "padded": {clip: text.rstrip(".。") + DATA[file] for clip, text in person.items()},
        "cut": {clip: _first_part(text) for clip, text in person.items()},
    }
    for name, captions in tricks.items():
        result = earmark.score({"person": person, name: captions}, references, metrics=metrics)
        ranked, column = result.comparison.systems, people.headline
        is_called_best = Findings(result.comparison).verdict().tone == "good"
        gap = result.comparison.gap(f"system:{name}", "system:person", column)
        assert gap
        yield Outcome(name, ranked[0].name if is_called_best else None, gap.difference)


def _first_part(text: str) -> str:
    tokens = words(text)
    return join_words(tokens[: 1 + 2 * len(tokens) // 3])


@click.command(help=__doc__)
@click.option("--clips", default=371, help="From each file.")
def main(clips: int) -> None:
    rows = [
        [
            file,
            a.trick,
            f"{a.difference:+.3f}",
            a.best or "–",
            f"{b.difference:+.3f}",
            b.best or "–",
        ]
        for file in DATA
        for a, b in zip(outcomes(file, COMMAND, clips), outcomes(file, PYTHON, clips), strict=True)
    ]
    header = ["Data", "Trick", "Its lead on Semantic", "Called best", "On CIDEr-D", "Called best"]
    click.echo(markdown_table(header, rows))


if __name__ == "__main__":
    main()
