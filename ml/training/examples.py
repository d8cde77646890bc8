"""Training examples: the held-out split, batching and collation."""

import math
import random
from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace

import torch
from torch import Tensor
from torch.nn.utils.rnn import pad_sequence

from earmark.audio.sounds import Sound
from ml.networks.base import PADDING, Batch, Vocabulary

MAX_CAPTION_WORDS = 200  # Longer captions are truncated, which bounds a batch's memory.


@dataclass(frozen=True, slots=True)
class CaptionedSound:
    sound: Sound
    captions: Sequence[Sequence[str]]  # As words.
    source: str = ""  # The recording that the clip was cut from, if any.


def hold_out(
    examples: Sequence[CaptionedSound], count: int, seed: int
) -> tuple[list[CaptionedSound], list[CaptionedSound]]:
    """Splits into a training set and about `count` held-out examples, by recording if possible."""
    by_source = defaultdict(list)
    for index, example in enumerate(examples):
        by_source[example.source or example.sound.content_hash].append(index)
    groups = list(by_source.values())
    random.Random(seed).shuffle(groups)
    held: set[int] = set()
    for group in groups:
        if len(held) + len(group) <= count:
            held.update(group)
    if len(held) < count / 2:  # Only a few long recordings: hold out the end of the last one.
        held = set(range(len(examples) - count, len(examples)))
    return (
        [example for index, example in enumerate(examples) if index not in held],
        [example for index, example in enumerate(examples) if index in held],
    )


def one_per_caption(examples: Sequence[CaptionedSound]) -> list[CaptionedSound]:
    return [replace(example, captions=[each]) for example in examples for each in example.captions]


def make_batches(
    examples: Sequence[CaptionedSound], captions: int
) -> list[Sequence[CaptionedSound]]:
    """Groups whole examples into even batches of about `captions` captions each."""
    total = sum(len(example.captions) for example in examples)
    groups = min(math.ceil(total / captions), max(1, len(examples) // 2))
    return [examples[first::groups] for first in range(groups)]


def collate(
    group: Sequence[CaptionedSound],
    clips: Sequence[Tensor],
    vocabulary: Vocabulary,
    max_frames: int,
) -> Iterator[Batch]:
    """Pads a group into one `Batch`, or into several if it has more than `max_frames` frames."""
    if len(group) > 1 and sum(map(len, clips)) > max_frames:
        yield from collate(group[::2], clips[::2], vocabulary, max_frames)
        yield from collate(group[1::2], clips[1::2], vocabulary, max_frames)
        return
    words = [
        torch.tensor(vocabulary.encode(caption[:MAX_CAPTION_WORDS]))
        for example in group
        for caption in example.captions
    ]
    clip_of = [index for index, example in enumerate(group) for _ in example.captions]
    yield Batch(
        clips, pad_sequence(words, batch_first=True, padding_value=PADDING), torch.tensor(clip_of)
    )
