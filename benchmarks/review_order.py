"""How early the review queue shows captions that belong to another clip.

In 5% of the clips, one of three people's captions is replaced by a caption of a random other clip.
Only similarity can give them away, since the labels have no times. Raters are made up, of 20 random
captions each. The baseline is reading in the order of submission.
"""

import random
from statistics import fmean

from annotation.supervision.assessments import (
    content_words,
    is_dissimilar,
    priority,
    similarity,
)
from earmark.files.labels import read_labels
from earmark.text.tokens import words
from tests.shared import SHARED

DATA = {
    "Clotho, English": "clotho/clotho_captions_evaluation.csv",
    "Hospital, Chinese": "hospital/hospital_cn_all.csv",
}
PLANTED, READ, SEEDS = 0.05, 0.1, 20
BATCH = 20

Gist = frozenset[str]


def gists_by_clip(path: str) -> list[list[Gist]]:
    clips = read_labels(SHARED / "data" / path).by_clip().values()
    return [
        [content_words(words(x.caption)) for x in labels[:3]]
        for labels in clips
        if len(labels) >= 3
    ]


def share_found(clips: list[list[Gist]], chance: random.Random) -> tuple[float, float]:
    """Of the planted captions, within the first tenth of the queue and of the submissions."""
    rows = []
    for own in chance.sample(clips, len(clips)):
        is_planted = chance.random() < PLANTED
        words_of = [chance.choice(clips)[0], *own[1:]] if is_planted else own
        for n, each in enumerate(words_of):
            mean_similarity = similarity(each, words_of[:n] + words_of[n + 1 :])
            rows.append((priority(0, mean_similarity, 0), is_planted and n == 0))
    queue = sorted(rows, key=lambda row: -row[0])
    first, planted = round(READ * len(rows)), sum(row[1] for row in rows)
    return tuple(sum(row[1] for row in order[:first]) / planted for order in (queue, rows))


def share_marked(clips: list[list[Gist]], chance: random.Random, listens: bool) -> float:
    """Of made-up raters with one batch each, how many the dashboard marks for their similarity."""
    usual = fmean(similarity(own[0], own[1:]) for own in clips)

    def mean_of_a_batch() -> float:
        batch = chance.sample(clips, BATCH)
        return fmean(
            similarity((own if listens else chance.choice(clips))[0], own[1:]) for own in batch
        )

    return fmean(is_dissimilar(mean_of_a_batch(), BATCH, usual) for _ in range(1000))


def main() -> None:
    print("| Labels | In the queue's first tenth | In submission order | Honest raters marked "
          "| Raters who do not listen marked |\n|---|---|---|---|---|")  # fmt: skip
    for name, path in DATA.items():
        clips = gists_by_clip(path)
        found = zip(*(share_found(clips, random.Random(n)) for n in range(SEEDS)), strict=True)
        marked = (share_marked(clips, random.Random(0), listens) for listens in (True, False))
        print(f"| {name} | {' | '.join(f'{x:.1%}' for x in (*map(fmean, found), *marked))} |")


if __name__ == "__main__":
    main()
