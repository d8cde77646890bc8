"""Splits clips into train and dev so that mean caption lengths match and nothing leaks."""

import random
from collections import Counter, defaultdict
from collections.abc import Container, Iterable, Sequence
from dataclasses import dataclass

TRAIN, DEV = "train", "dev"
TRAINING_SPLITS = (TRAIN, "development")  # The second is Clotho's name for it.
SCORING_SPLITS = (DEV, "test", "evaluation", "validation", "val")
DEV_SHARE = 0.1
# With fewer recordings, a tenth of the clips could not be made up of whole ones.
ENOUGH_RECORDINGS = 10
_SWAPS = 4000


@dataclass(frozen=True, slots=True)
class ClipToSplit:
    tokens: int  # In all of its captions.
    captions: int
    split: str = ""  # Kept if set.
    source: str = ""
    offset: float = 0
    content: str = ""


def training_split(names: Container[str]) -> str:
    """The default split to train on, or "" if none of `names` is meant for it."""
    return next((name for name in TRAINING_SPLITS if name in names), "")


def scoring_split(names: Container[str]) -> str:
    """As `training_split`, for the split to score on."""
    return next((name for name in SCORING_SPLITS if name in names), "")


def assign_splits(items: Sequence[ClipToSplit]) -> list[str]:
    """A split for every item. The same items always get the same splits."""
    splits = [item.split for item in items]
    free = []
    for group in _groups(items):
        assigned = Counter(splits[index] for index in group if splits[index])
        for index in group:
            splits[index] = splits[index] or (assigned.most_common(1)[0][0] if assigned else TRAIN)
        if not assigned:
            free.append(group)
    for group in _choose_dev(items, splits, free):
        for index in group:
            splits[index] = DEV
    return splits


def count_leaks(items: Sequence[ClipToSplit], splits: Sequence[str]) -> int:
    """How many items share their recording or their content with one in another split."""
    groups = _components([[("source", item.source), ("content", item.content)] for item in items])
    return sum(len(group) for group in groups if len({splits[index] for index in group}) > 1)


def _groups(items: Sequence[ClipToSplit]) -> list[list[int]]:
    """Indices that must share a split: whole recordings or, if those are few, contiguous parts."""
    by_source = defaultdict(list)
    for index, item in enumerate(items):
        by_source[item.source or index].append(index)
    longest = len(items)
    if len(by_source) < ENOUGH_RECORDINGS:
        longest = max(1, round(len(items) * DEV_SHARE / 2))
    keys: list[list[tuple[str, object]]] = [[("content", item.content)] for item in items]
    for source, indices in by_source.items():
        for rank, index in enumerate(sorted(indices, key=lambda index: items[index].offset)):
            keys[index].append(("part", (source, rank // longest)))
    return _components(keys)


def _components(keys: Sequence[Iterable[tuple[str, object]]]) -> list[list[int]]:
    """Groups the indices that share a key, by union-find. Keys with empty values are ignored."""
    parent = list(range(len(keys)))

    def root(index: int) -> int:
        while parent[index] != index:
            parent[index] = parent[parent[index]]
            index = parent[index]
        return index

    first: dict[tuple[str, object], int] = {}
    for index, own in enumerate(keys):
        for key in own:
            if key[1]:
                parent[root(index)] = root(first.setdefault(key, index))
    groups = defaultdict(list)
    for index in range(len(keys)):
        groups[root(index)].append(index)
    return list(groups.values())


@dataclass(frozen=True, slots=True)
class _Sum:
    clips: int
    tokens: int
    captions: int

    @classmethod
    def of(cls, items: Iterable[ClipToSplit]) -> "_Sum":
        rows = list(items)
        return cls(len(rows), sum(r.tokens for r in rows), sum(r.captions for r in rows))

    def plus(self, other: "_Sum", sign: int = 1) -> "_Sum":
        return _Sum(
            self.clips + sign * other.clips,
            self.tokens + sign * other.tokens,
            self.captions + sign * other.captions,
        )

    @property
    def mean_length(self) -> float:
        return self.tokens / max(1, self.captions)


def _choose_dev(
    items: Sequence[ClipToSplit], splits: Sequence[str], free: list[list[int]]
) -> list[list[int]]:
    """Draws dev at random, then swaps groups for as long as that brings the mean lengths closer."""
    both = _Sum.of(i for i, split in zip(items, splits, strict=True) if split in (TRAIN, DEV))
    dev = _Sum.of(i for i, split in zip(items, splits, strict=True) if split == DEV)
    wanted = max(1, round(both.clips * DEV_SHARE))

    def cost(dev: _Sum) -> tuple[int, float]:
        train = both.plus(dev, -1)
        if not train.clips or not dev.clips:
            return both.clips + (not train.clips), 0
        # Closer than a hundredth of a word is as good as equal, and would only undo the shuffle.
        return abs(dev.clips - wanted), max(0.01, abs(dev.mean_length - train.mean_length))

    rng = random.Random(0)
    rng.shuffle(free)
    sums = [_Sum.of(items[index] for index in group) for group in free]
    chosen, rest = [], []
    for number, part in enumerate(sums):
        if cost(dev.plus(part))[0] < cost(dev)[0]:
            chosen.append(number)
            dev = dev.plus(part)
        else:
            rest.append(number)
    for _ in range(_SWAPS if chosen and rest else 0):
        out, into = rng.randrange(len(chosen)), rng.randrange(len(rest))
        swapped = dev.plus(sums[chosen[out]], -1).plus(sums[rest[into]])
        if cost(swapped) < cost(dev):
            dev, chosen[out], rest[into] = swapped, rest[into], chosen[out]
    return [free[number] for number in chosen]
