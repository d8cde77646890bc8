"""Splits clips into train and dev so that mean caption lengths match and nothing leaks.

Clips are kept as columns of numbers, so that millions of them fit in memory. A group of clips is
known by the index of its first.
"""

import random
from array import array
from collections import Counter, defaultdict
from collections.abc import Container, Iterable, Iterator
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

TRAIN, DEV = "train", "dev"
TRAINING_SPLITS = (TRAIN, "development")  # The second is Clotho's name for it.
SCORING_SPLITS = (DEV, "test", "evaluation", "validation", "val")
DEV_SHARE = 0.1
# With fewer recordings, a tenth of the clips could not be made up of whole ones.
ENOUGH_RECORDINGS = 10
_SWAPS = 4000
# A source and a content are 64-bit hashes, and 0 where unknown. A split is its place in a list.
_COLUMNS = np.dtype(
    [
        ("tokens", "i4"), ("captions", "i4"), ("split", "i4"),
        ("source", "i8"), ("offset", "f8"), ("content", "i8"),
    ]
)  # fmt: skip
_NONE, _TRAIN, _DEV = range(3)

Column = NDArray[Any]


class ClipToSplit(NamedTuple):
    tokens: int  # In all of its captions.
    captions: int
    split: str = ""  # Kept if set.
    source: str = ""
    offset: float = 0
    content: str = ""


class Splitting(NamedTuple):
    splits: list[str]  # One for each clip.
    leaks: int  # How many clips share their recording or their content with one in another split.


def training_split(names: Container[str]) -> str:
    """The default split to train on, or "" if none of `names` is meant for it."""
    return next((name for name in TRAINING_SPLITS if name in names), "")


def scoring_split(names: Container[str]) -> str:
    """As `training_split`, for the split to score on."""
    return next((name for name in SCORING_SPLITS if name in names), "")


def assign_splits(clips: Iterable[ClipToSplit], others: Iterable[ClipToSplit] = ()) -> Splitting:
    """Gives every clip a split. The same clips always get the same splits.

    `others` have a split already, which passes to the clips of the same recording or content.
    """
    codes = {"": _NONE, TRAIN: _TRAIN, DEV: _DEV}
    table = _as_table(clips, codes)
    count = len(table)
    if len(related := _related(_as_table(others, codes), table)):
        table = np.concatenate([table, related])
    groups = _connected(_recording_parts(table), table["content"])
    _spread_given_splits(table["split"], groups)
    _split_the_rest(table, groups)
    names = np.array(list(codes), dtype=object)
    return Splitting(names[table["split"][:count]].tolist(), _count_leaks(table[:count]))


def _as_table(clips: Iterable[ClipToSplit], codes: dict[str, int]) -> Column:
    """Adds the splits that it meets to `codes`."""
    rows = (
        (tokens, captions, codes.setdefault(split, len(codes)), hash(source), offset, hash(content))
        for tokens, captions, split, source, offset, content in clips
    )
    return np.fromiter(rows, _COLUMNS)


def _related(others: Column, table: Column) -> Column:
    """Those of `others` that share a recording or content with a clip of `table`."""
    if not len(others):
        return others
    keys = np.concatenate([table["source"], table["content"]])
    keys = keys[keys != 0]
    return others[np.isin(others["source"], keys) | np.isin(others["content"], keys)]


def _count_leaks(table: Column) -> int:
    groups, splits = _connected(table["source"], table["content"]), table["split"]
    return int(np.isin(groups, groups[splits != splits[groups]]).sum())


def _recording_parts(table: Column) -> Column:
    """A key for what must share a split: a whole recording or, if those are few, a part of one."""
    recordings = _connected(table["source"])
    firsts = np.flatnonzero(recordings == np.arange(len(table)))
    if len(firsts) >= ENOUGH_RECORDINGS:
        return table["source"]
    longest = max(1, round(len(table) * DEV_SHARE / 2))
    parts = np.zeros(len(table), int)
    for first in firsts:
        own = np.flatnonzero(recordings == first)
        in_order = own[np.argsort(table["offset"][own], kind="stable")]
        parts[in_order] = parts.max() + 1 + np.arange(len(own)) // longest
    return parts


def _connected(*keys: Column) -> Column:
    """Each clip's group, where clips that share a key other than 0 belong together: union-find."""
    parents = np.arange(len(keys[0]))
    parent = parents.data  # The same numbers, quicker to reach one at a time.

    def root(index: int) -> int:
        while parent[index] != index:
            parent[index] = parent[parent[index]]
            index = parent[index]
        return index

    for column in keys:
        for one, other in _pairs_with_equal_keys(column):
            first, second = sorted((root(one), root(other)))
            parent[second] = first
    while (parents[parents] != parents).any():
        parents = parents[parents]
    return parents


def _pairs_with_equal_keys(keys: Column) -> Iterator[tuple[int, int]]:
    """Enough pairs of indices to link all that have the same key."""
    known = np.flatnonzero(keys)
    known = known[np.argsort(keys[known])]
    is_equal = np.diff(keys[known]) == 0
    return zip(known[:-1][is_equal].data, known[1:][is_equal].data, strict=True)


def _spread_given_splits(splits: Column, groups: Column) -> None:
    """Gives each clip without a split the commonest one of its group, if that has any."""
    is_new = splits == _NONE
    is_asked = ~is_new & np.isin(groups, groups[is_new])
    given: defaultdict[int, Counter[int]] = defaultdict(Counter)
    for group, split in zip(groups[is_asked].data, splits[is_asked].data, strict=True):
        given[group][split] += 1
    commonest = np.full_like(splits, _NONE)
    for group, counts in given.items():
        commonest[group] = counts.most_common(1)[0][0]
    splits[is_new] = commonest[groups[is_new]]


def _split_the_rest(table: Column, groups: Column) -> None:
    """Puts each group that has no split in train or dev."""
    splits = table["split"]
    free = np.flatnonzero((splits == _NONE) & (groups == np.arange(len(table))))
    splits[splits == _NONE] = _TRAIN
    by_group = np.zeros((3, len(table)), int)
    by_group[0] = np.bincount(groups, minlength=len(table))
    by_group[1] = np.bincount(groups, table["tokens"], len(table))
    by_group[2] = np.bincount(groups, table["captions"], len(table))
    both, dev = _Sum.of(table, splits <= _DEV), _Sum.of(table, splits == _DEV)
    splits[np.isin(groups, _choose_dev(free, by_group, both, dev))] = _DEV


@dataclass(frozen=True, slots=True)
class _Sum:
    clips: int
    tokens: int
    captions: int

    @classmethod
    def of(cls, table: Column, is_chosen: Column) -> "_Sum":
        columns = (is_chosen, table["tokens"], table["captions"])
        return cls(*(int(column.sum(where=is_chosen)) for column in columns))

    def plus(self, other: "_Sum", sign: int = 1) -> "_Sum":
        return _Sum(
            self.clips + sign * other.clips,
            self.tokens + sign * other.tokens,
            self.captions + sign * other.captions,
        )

    @property
    def mean_length(self) -> float:
        return self.tokens / max(1, self.captions)


def _choose_dev(free: Column, by_group: Column, both: _Sum, dev: _Sum) -> Column:
    """Draws dev at random, then swaps groups for as long as that brings the mean lengths closer.

    `by_group` has a row for each field of `_Sum`. `both` sums train and dev, with the free groups.
    """
    wanted = max(1, round(both.clips * DEV_SHARE))

    def size_error(clips: int) -> int:
        return abs(clips - wanted) if 0 < clips < both.clips else both.clips + (clips == both.clips)

    def cost(dev: _Sum) -> tuple[int, float]:
        gap = abs(dev.mean_length - both.plus(dev, -1).mean_length)
        # Closer than a hundredth of a word is as good as equal, and would only undo the shuffle.
        return size_error(dev.clips), max(0.01, gap) if 0 < dev.clips < both.clips else 0

    def sum_of(group: int) -> _Sum:
        return _Sum(*by_group[:, group].tolist())

    rng = random.Random(0)
    order = array("q", free.tobytes())
    rng.shuffle(order)
    chosen, rest, clips, sizes = array("q"), array("q"), dev.clips, by_group[0].data
    for group in order:
        if size_error(clips + sizes[group]) < size_error(clips):
            chosen.append(group)
            clips += sizes[group]
        else:
            rest.append(group)
    dev = dev.plus(_Sum(*by_group[:, chosen].sum(axis=1).tolist()))
    for _ in range(_SWAPS if chosen and rest else 0):
        out, into = rng.randrange(len(chosen)), rng.randrange(len(rest))
        swapped = dev.plus(sum_of(chosen[out]), -1).plus(sum_of(rest[into]))
        if cost(swapped) < cost(dev):
            dev, chosen[out], rest[into] = swapped, rest[into], chosen[out]
    return np.asarray(chosen)
