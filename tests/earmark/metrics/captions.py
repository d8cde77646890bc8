"""Captions for the metrics' tests."""

import functools

from earmark.files.labels import read_labels
from earmark.metrics.sentences import Sentence
from tests.shared import shared


def sentences(*texts):
    return [Sentence.of(text) for text in texts]


@functools.cache
def real(relative, tokenizer="word"):
    return {
        clip: [Sentence.of(label.caption, tokenizer, label.tokens) for label in labels]
        for clip, labels in read_labels(shared(relative)).by_clip().items()
    }


SOUNDS = ["dog barks", "bell rings", "door slams", "rain falls", "baby cries", "engine idles"]
REFERENCES = {
    f"{sound} {place}": sentences(f"a {sound} {place}", f"the {sound} loudly {place}")
    for sound in SOUNDS
    for place in ("outside", "nearby", "far away")
}
LISTENS = {clip: Sentence.of(f"one {clip}") for clip in REFERENCES}
