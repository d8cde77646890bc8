import pytest

from evaluation.models import Study
from evaluation.studies.sizing import Sizer


def sizer(sides=2, recordings=5000, seconds=10):
    study = Study(kind="pairs", check_decoys=True, check_repeats=True, stops_early=True)
    return Sizer(study, sides, recordings, seconds)


@pytest.mark.parametrize("sides", [2, 3])
def test_a_large_set_gives_just_enough_clips(sides):
    size = sizer(sides).size(5000, None, None)
    assert sizer(sides).smallest_difference(size) == 0.15
    assert size.clips < 150 * (sides - 1)
    assert size.listeners >= 6
    assert size.minutes_each <= 20


def test_a_small_set_is_heard_whole_by_six_listeners():
    size = sizer(recordings=12).size(12, None, None)
    assert (size.clips, size.evaluators_per_clip, size.listeners, size.sheets_each) == (
        12,
        6,
        6,
        16,
    )


def test_longer_clips_need_more_listeners_and_choices_are_kept():
    short, long = (sizer(seconds=seconds).size(5000, 200, 2) for seconds in (10, 30))
    assert (short.clips, short.evaluators_per_clip) == (200, 2)
    assert (short.listeners, long.listeners) == (9, 18)


@pytest.mark.parametrize(("clips", "per_clip", "listeners"), [(300, 1, 7), (40, 2, 6), (5, 6, 6)])
def test_one_system_gets_second_opinions_only_to_have_enough_listeners(clips, per_clip, listeners):
    size = sizer(sides=1).size(5000, clips, None)
    assert (size.evaluators_per_clip, size.listeners) == (per_clip, listeners)
