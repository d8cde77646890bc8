"""Chooses the similarity from which two events' sentences match, and checks it on other clips.

The threshold is the lowest at which at most 5% of the pairs about different sounds match, as a mean
over three kinds of such pairs.

AudioGrounding (Xu, Dinkel, Wu and Yu) has five people's captions of each clip, with the times of
every phrase. Two people's phrases count as one sound if their times agree, and as different sounds
if their times hardly overlap, or if they are about different clips. Clotho (Drossos, Lipping
and Virtanen) adds whole sentences, about one clip or about two. For Chinese words, the hospital
data gives sentences about one clip, and about two clips whose raters name no sound in common.
"""

import random
from itertools import combinations, product

import numpy as np

from earmark.files.labels import read_labels
from earmark.metrics.matching import SentenceMatcher, threshold_for
from earmark.text.tags import split_answer
from tests.shared import SHARED

SAME, DIFFERENT = 0.8, 0.2  # In IoU.
MOST_FALSE = 0.05
CLOTHO_CLIPS = 400
TRIED = np.arange(0.1, 0.96, 0.05).round(2)


def iou(first, second):
    own, other = (
        {tick for start, end in event.spans for tick in range(round(start * 50), round(end * 50))}
        for event in (first, second)
    )
    return len(own & other) / max(len(own | other), 1)


def pairs_of(clips, clotho):
    """The pairs by kind. Those about two sounds or clips should not match."""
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
    return {
        "phrases, one sound": same,
        "sentences, one clip": clotho,
        "phrases, two sounds of one clip": beside,
        "phrases, two clips": elsewhere,
        "sentences, two clips": [
            tuple(map(chance.choice, chance.sample(clotho, 2))) for _ in range(2000)
        ],
    }


def matched(matcher, kinds):
    """For each kind of pair and each threshold, the share that matches."""
    scores = ([matcher.similarities([a], [b]).item() for a, b in pairs] for pairs in kinds.values())
    return np.array([(np.array(own)[:, None] >= TRIED).mean(axis=0) for own in scores])


def chinese_pairs_of(clips):
    def sounds(label):
        return {tag.key for tag in split_answer(label.answers.get("sounds", ""))}

    chance = random.Random(0)
    drawn = ([*map(chance.choice, chance.sample(clips, 2))] for _ in range(3000))
    return {
        "sentences, one clip": [(own[0].caption, own[1].caption) for own in clips],
        "sentences, two clips": [
            (a.caption, b.caption) for a, b in drawn if not sounds(a) & sounds(b)
        ],
    }


def report(match, choosing, checking):
    texts = {t for half in (choosing, checking) for own in half.values() for p in own for t in p}
    matcher, is_false = SentenceMatcher(match, texts), ["two" in kind for kind in choosing]
    best = np.flatnonzero(matched(matcher, choosing)[is_false].mean(axis=0) <= MOST_FALSE)[0]
    print(f"{match}: chosen {TRIED[best]}, in use {threshold_for(match, [*texts])}. Other half:")
    for (kind, pairs), shares in zip(checking.items(), matched(matcher, checking), strict=True):
        print(f"  {kind}: {shares[best]:.1%} of {len(pairs):,} match")


def main():
    file = read_labels(SHARED / "data/timed/audiogrounding_test.json", timed=True)
    clips = [*file.by_clip().values()]
    captions = read_labels(SHARED / "data/clotho/clotho_captions_evaluation.csv").by_clip().values()
    clotho = [(first.caption, second.caption) for first, second, *_ in captions][:CLOTHO_CLIPS]
    chinese = read_labels(SHARED / "data/hospital/hospital_cn_all.csv").by_clip().values()
    hospital = [own for own in chinese if len(own) > 1]
    report("words", *(chinese_pairs_of(hospital[half::2]) for half in (0, 1)))
    for match in ("words", "semantic"):
        report(match, *(pairs_of(clips[half::2], clotho[half::2]) for half in (0, 1)))


if __name__ == "__main__":
    main()
