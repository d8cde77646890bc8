import random
from collections import Counter
from itertools import pairwise

import pytest
from hypothesis import given
from hypothesis import strategies as st

from earmark.splits import ClipToSplit, assign_splits


def mean_length(items, splits, wanted):
    chosen = [item for item, split in zip(items, splits, strict=True) if split == wanted]
    return sum(item.tokens for item in chosen) / sum(item.captions for item in chosen)


@pytest.mark.parametrize("count", [100, 3708])
def test_a_tenth_goes_to_dev_with_the_same_mean_length(count):
    chance = random.Random(1)
    items = [ClipToSplit(round(chance.lognormvariate(3.3, 0.6)), 3) for _ in range(count)]
    splits = assign_splits(items).splits
    assert Counter(splits)["dev"] == round(count / 10)
    train = mean_length(items, splits, "train")
    assert mean_length(items, splits, "dev") == pytest.approx(train, abs=0.02)
    assert assign_splits(items).splits == splits


@given(
    st.lists(st.tuples(st.integers(0, 30), st.integers(0, 200), st.integers(1, 40)), max_size=60)
)
def test_no_recording_or_content_is_in_two_splits(rows):
    items = [ClipToSplit(9, 1, source=f"own {n}") for n in range(10)]
    items += [
        ClipToSplit(n, 1, source=f"tape {tape}", content=f"#{hash_}") for tape, hash_, n in rows
    ]
    splits, leaks = assign_splits(items)
    for key in ("source", "content"):
        pairs = {(getattr(item, key), split) for item, split in zip(items, splits, strict=True)}
        assert set(Counter(shared for shared, _ in pairs if shared).values()) <= {1}
    assert leaks == 0
    assert set(splits) == {"train", "dev"}


def test_one_long_recording_is_split_in_contiguous_parts():
    items = [ClipToSplit(5 + n % 7, 1, source="tape", offset=10 * n) for n in range(200)]
    splits = assign_splits(items).splits
    assert Counter(splits)["dev"] == 20
    assert sum(a != b for a, b in pairwise(splits)) <= 4


def test_a_new_clip_joins_its_recordings_split():
    items = [ClipToSplit(5, 1, source=f"tape {n}") for n in range(20)]
    items += [ClipToSplit(5, 1, "test", "tape 3")]
    assert assign_splits(items).splits[3] == "test"


@pytest.mark.parametrize(("count", "expected"), [(1, ["train"]), (2, ["dev", "train"])])
def test_tiny_datasets_keep_something_to_train_on(count, expected):
    assert sorted(assign_splits([ClipToSplit(5, 1)] * count).splits) == expected


@pytest.mark.parametrize(
    ("recordings", "expected", "leaks"),
    [
        (3, "....td.....d.......tt....d....dt..t....d...d.......t...t.t.t", 60),
        (40, ".........t.........t.......dd.t...d..........d......d...td..", 0),
    ],
)
def test_splits_are_those_of_release_1_1_0_since_digests_hold_them(recordings, expected, leaks):
    chance = random.Random(2)
    items = [
        ClipToSplit(
            tokens=chance.randint(3, 30),
            captions=1,
            split=chance.choice(["test", *[""] * 30]),
            source=f"tape {chance.randrange(recordings)}",
            offset=chance.random(),
            content=f"#{chance.randrange(400)}",
        )
        for _ in range(60)
    ]
    names = {".": "train", "d": "dev", "t": "test"}
    assert assign_splits(items) == ([names[sign] for sign in expected], leaks)


def test_a_clip_outside_passes_its_split_only_to_its_own_recording():
    items = [ClipToSplit(5, 1, source=f"tape {n}") for n in range(20)]
    others = [ClipToSplit(5, 1, "test", "tape 3"), *[ClipToSplit(5, 1, "dev")] * 9]
    splits = assign_splits(items, others).splits
    assert (splits[3], Counter(splits)) == ("test", {"train": 17, "dev": 2, "test": 1})
