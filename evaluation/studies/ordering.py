"""The order of the captions on a sheet."""

import random
from collections.abc import Sequence
from typing import TypeVar

T = TypeVar("T")


def balanced_order(captions: Sequence[T], *, clip: int, slot: int, seed: int) -> list[T]:
    """A row of a Williams square. `captions` must come in the same order for every clip.

    With n captions, each stands in each place once over any n slots of a clip, and once over each
    block of n clips in one slot. Every block has a square of its own, so orders cannot be learnt.
    """
    count = len(captions)
    block, place_in_block = divmod(clip, count)
    shuffled = random.Random(f"{seed}:{block}").sample(captions, count)
    row = place_in_block + slot
    # 0, 1, -1, 2, -2, ...: each caption also follows each other one equally often.
    steps = [(place + 1) // 2 if place % 2 else -(place // 2) for place in range(count)]
    if count % 2 and slot // count % 2:
        steps.reverse()  # An odd square needs its mirror image for that.
    return [shuffled[(row + step) % count] for step in steps]
