"""Chooses the similarity from which two events' sentences match, and checks it on other clips.

AudioGrounding (Xu, Dinkel, Wu and Yu) has five people's captions of each clip, with the times of
every phrase. Two people's phrases count as one sound if their times agree, and as different sounds
if their times hardly overlap, or if they are about different clips.
"""

import random
from itertools import combinations, product

import numpy as np

from earmark.files.labels import read_labels
from earmark.metrics.matching import THRESHOLDS, Matcher
from tests.shared import SHARED

SAME, DIFFERENT = 0.8, 0.2  # In IoU.
TRIED = np.arange(0.1, 0.96, 0.05).round(2)


def iou(first, second):
    own, other = (
        {tick for start, end in event.spans for tick in range(round(start * 50), round(end * 50))}
        for event in (first, second)
    )
    return len(own & other) / max(len(own | other), 1)


def pairs_of(clips):
    """The pairs of sentences about one sound, about another in its clip, and about another clip."""
    same, beside = [], []
    for labels in clips:
        for first, second in combinations(labels, 2):
            for a, b in product(first.events, second.events):
                share = iou(a, b)
                same += [(a.caption, b.caption)] * (share >= SAME)
                beside += [(a.caption, b.caption)] * (share <= DIFFERENT)
    chance = random.Random(0)
    texts = [[event.caption for label in labels for event in label.events] for labels in clips]
    elsewhere = [tuple(map(chance.choice, chance.sample(texts, 2))) for _ in range(2000)]
    return same, beside, elsewhere


def matched(matcher, kinds):
    """For each kind of pair and each threshold, the share that matches."""
    scores = ([matcher.similarities([a], [b]).item() for a, b in pairs] for pairs in kinds)
    return np.array([(np.array(own)[:, None] >= TRIED).mean(axis=0) for own in scores])


def main():
    file = read_labels(SHARED / "data/timed/audiogrounding_test.json", timed=True)
    clips = [*file.by_clip().values()]
    choosing, checking = pairs_of(clips[::2]), pairs_of(clips[1::2])
    print("Pairs to choose on:", *map(len, choosing), "and to check on:", *map(len, checking))
    texts = {event.caption for label in file.labels for event in label.events}
    for match, threshold in THRESHOLDS.items():
        matcher = Matcher(match, texts)
        same, beside, elsewhere = matched(matcher, choosing)
        balanced = (same + 1 - (beside + elsewhere) / 2) / 2
        print(f"{match}: balanced accuracy", dict(zip(TRIED.tolist(), balanced.round(3).tolist(), strict=True)))
        shares = matched(matcher, checking)[:, abs(TRIED - threshold).argmin()]
        print(
            f"  At {threshold}, on the other clips, these match: one sound {shares[0]:.0%}, "
            f"another in the clip {shares[1]:.0%}, another clip's {shares[2]:.0%}"
        )


if __name__ == "__main__":
    main()
