"""The deaf baseline for `semantic`. The sentence that suits BLEU would be too easy to beat."""

import random
from collections.abc import Sequence
from statistics import fmean

from earmark.metrics.semantic import Semantic
from earmark.metrics.sentences import References, Sentence

# Each round scores the sentences that are left on this many clips, and keeps so many of them.
ROUNDS = ((25, 80), (100, 10), (250, 1))


def sample(train: Sequence[References]) -> list[References]:
    """A small sample of the training clips, since all their captions have to be embedded."""
    clips = [references[:5] for references in train]
    return random.Random(0).sample(clips, min(len(clips), ROUNDS[-1][0]))


def choose_sentence(clips: Sequence[References], semantic: Semantic) -> Sentence:
    """The caption with the best mean `semantic` score, found by elimination in `ROUNDS`."""
    clips = sample(clips)
    sentences = list(dict.fromkeys(each for references in clips for each in references))
    for clip_count, kept in ROUNDS:
        means = {
            sentence: fmean(semantic(sentence, references) for references in clips[:clip_count])
            for sentence in sentences
        }
        sentences = sorted(sentences, key=means.__getitem__, reverse=True)[:kept]
    return sentences[0]
