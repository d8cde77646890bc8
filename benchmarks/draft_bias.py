"""How often the progress page finds that drafts bias captions, on simulated raters.

The sentences are Clotho's (Drossos, Lipping and Virtanen). One of a clip's five serves as its
draft, and each simulated rater starts from another. A rater who copies takes the first part of
the draft and the rest of their own. Times are generated, and the same with a draft and without.
"""

import itertools
import random

import click

from earmark.files.labels import read_labels
from tests.shared import SHARED
from webapp.site import load_settings


@click.command(help=__doc__)
@click.option("--clips", "sizes", type=int, multiple=True, default=[30, 100])
@click.option("--campaigns", default=200)
def main(sizes, campaigns):
    load_settings()
    from annotation.drafts import compare_conditions
    from tests.simulated_raters import observations

    file = read_labels(SHARED / "data/clotho/clotho_captions_evaluation.csv")
    clotho = [[label.caption for label in labels] for labels in file.by_clip().values()]
    print("| Clips | Raters | Copied | Nearer | Farther | Time differs | Vocabulary differs |")
    print("|--:|--:|--:|--:|--:|--:|--:|")
    for size, raters, share in itertools.product(sizes, (3, 1), (0, 0.25, 0.5)):
        draws, found = random.Random(f"{size} {raters} {share}"), []
        for _ in range(campaigns):
            clips = [draws.sample(sentences, 4) for sentences in draws.sample(clotho, size)]
            effects = compare_conditions(list(observations(clips, share, draws, raters)))
            bias = effects.similarity.sign
            found.append([bias > 0, bias < 0, effects.seconds.sign, effects.vocabulary.sign])
        rates = " | ".join(
            f"{sum(map(bool, each)) / campaigns:.1%}" for each in zip(*found, strict=True)
        )
        print(f"| {size} | {raters} | {share:.0%} | {rates} |", flush=True)


if __name__ == "__main__":
    main()
