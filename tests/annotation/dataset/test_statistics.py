import json

import pytest

from annotation.dataset.statistics import describe

from .corpora import caption, corpus

WARD = corpus(
    {
        "split": "train",
        "scene": "ward",
        "duration": 1800,
        "captions": [
            caption("A door shuts", sounds="door"),
            caption("a door shuts.", sounds="Doors, steps"),
            caption("门关了", "zh", "translated", sounds="门"),
        ],
    },
    {"split": "train", "scene": "car", "duration": 900, "captions": [caption("Rain")]},
    {"split": "dev", "scene": "ward", "captions": [caption("A baby cries, cries", sounds="baby")]},
    {"scene": "ward"},
)


def test_table_3_counts_each_split_in_one_language():
    figures = describe(WARD.clips, "en").as_json()
    assert (figures["clips"], figures["captioned_clips"], figures["captions"]) == (4, 3, 4)
    assert figures["splits"]["train"] == {
        "clips": 2,
        "captioned_clips": 2,
        "captions": 3,
        "timed_clips": 2,
        "hours": 0.75,
        "mean_tokens": 2.33,
        "max_tokens": 3,
        "min_tokens": 1,
        "vocabulary": 4,
        "distinct_sentences": 2,
        "lengths": {"1": 1, "3": 2},
    }
    assert figures["splits"]["dev"]["hours"] is None
    assert {name: row["clips"] for name, row in figures["scenes"].items()} == {"ward": 3, "car": 1}


def test_one_split_still_knows_which_words_train_lacks():
    dev = describe(WARD.clips, "en", split="dev")
    assert list(dev.splits) == ["dev"]
    assert dev.unseen["dev"].words == [("cries", 2), ("baby", 1)]
    assert dev.unseen["dev"].share == pytest.approx(3 / 4)
    assert [row.tag for row in dev.tags["sounds"]] == ["baby"]


def test_without_a_train_split_the_largest_stands_in():
    clips = [{"split": name, "captions": [caption(name)]} for name in ["test", "learn", "learn"]]
    assert describe(corpus(*clips).clips, "en").training_split == "learn"


def test_machine_translations_are_counted_in_their_own_language():
    assert describe(WARD.clips, "zh").machine_translated == 1
    assert describe(WARD.clips, "en").machine_translated == 0


def test_what_is_undefined_is_null():
    figures = describe(corpus().clips, "en", questions=["sounds"]).as_json()
    assert (figures["mean_tokens"], figures["hours"]) == (None, None)
    assert figures["tags"] == {"sounds": []}
    json.dumps(figures, allow_nan=False)
