import pytest

from earmark.files.recordings import recordings_of


def count(sources, clips=60):
    pairs = [(f"{n}.wav", sources[n % len(sources)]) for n in range(clips)]
    return len(set(recordings_of(pairs).values()))


@pytest.mark.parametrize(
    "sources",
    [
        ["ward.mp4"],
        ["rec1", "rec2"],
        ["https://youtube.com/watch?v=a", "https://freesound.org/s/1"],
        ["kitchen", "park", "street", "ward", "car"],
    ],
)
def test_clips_with_one_source_are_one_recording(sources):
    assert count(sources) == len(sources)


@pytest.mark.parametrize(
    "sources",
    [
        [""],
        ["AudioSet"],
        ["our archive", "web"],
        ["AudioSet_SL", "FSD50K", "ESC-50", "Clotho v2.1", "BBC Sound Effects", "freesound.org"],
    ],
)
def test_a_collection_is_no_recording(sources):
    assert count(sources) == 60


def test_recordings_may_stand_beside_a_collection():
    assert count(["AudioSet", "ward.mp4", ""]) == 41


def test_a_word_is_a_recording_if_its_clips_are_named_after_it():
    assert recordings_of([("park_0s", "park"), ("park_9s", "park")]) == {"park_0s": 0, "park_9s": 0}


def test_sources_that_vary_within_clips_are_no_recordings_but_one_slip_is_tolerated():
    pairs = [(n, f"rec{n % 5}") for n in range(50)]
    assert max(recordings_of([*pairs, (0, "rec9"), (1, "")]).values()) == 4
    assert max(recordings_of(pairs + [(n, "batch2") for n in range(50)]).values()) == 49
