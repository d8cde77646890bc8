"""Raters' agreement on times and on words, on generated raters of known habits."""

import json
import random

import pytest

from annotation.supervision.agreement import (
    RatedClip,
    Timeline,
    agreement_of,
    compare_timelines,
    measure_agreement,
)
from tests.annotation.timed.rating import EVENTS, make_timed_clip
from tests.factories import client_of, make_caption, make_member
from tests.shared import shared

SOUNDS = ["dog", "rain", "engine", "door", "bird", "wind", "baby", "siren", "piano", "water"]


def events(**spans):
    return [{"caption": text, "spans": own} for text, own in spans.items()]


def compared(a, b):
    return pytest.approx(tuple(compare_timelines(Timeline.of(a), Timeline.of(b))))


def scene(chance, seconds=10):
    starts = {sound: chance.uniform(0, 0.8 * seconds) for sound in chance.sample(SOUNDS, 3)}
    return events(**{sound: [[start, start + 0.2 * seconds]] for sound, start in starts.items()})


def measured(pairs):
    """`pairs` has each clip's seconds and two raters' events."""
    return measure_agreement(
        [RatedClip(s, [(Timeline.of(a), Timeline.of(b))]) for s, a, b in pairs]
    )


def test_times_and_words_are_measured_apart():
    own = events(dog=[[0, 2]], rain=[[4, 8]])
    assert compared(own, own) == (1, 1, 1)
    assert compared(own, events(rain=[[0, 2]], dog=[[4, 8]])) == (1, 1, 0)
    assert compared(own, events(bird=[[0, 1]], wind=[[4, 6]])) == (0.5, 0, 0)
    assert compared(own, events(dog=[[8, 9]])) == (0, 2 / 3, 0)
    assert compared(own, []) == (0, 0, 0)


def test_it_does_not_matter_how_a_sound_was_split_or_repeated():
    split = [*events(dogs=[[0, 1], [1, 2]]), *events(Dog=[[5, 6], [5, 6]])]
    assert compared(events(dog=[[0, 2], [5, 6]]), split) == (1, 1, 1)
    assert compared(events(声音=[[0, 1]]), events(声音=[[0, 1]])) == (1, 1, 1)


def with_spans(scene, spans):
    return [event | {"spans": spans} for event in scene]


def flood(scene, seconds):
    return with_spans(scene, [[n * seconds / 10, (n + 0.9) * seconds / 10] for n in range(10)])


# What two raters make of a scene, and whether they truly agree on times and on words.
HABITS = {
    "careful": (lambda own, s: (own, own), True, True),
    "whole clips": (lambda own, s: [with_spans(own, [[0, s]])] * 2, False, True),
    "the first second": (lambda own, s: [with_spans(own, [[0, 1]])] * 2, False, True),
    "one floods": (lambda own, s: (own, flood(own, s)), False, True),
    "one sentence": (lambda own, s: [[e | {"caption": "Noise"} for e in own]] * 2, True, False),
}


@pytest.mark.parametrize("habit", HABITS)
@pytest.mark.parametrize("lengths", [[10], [5, 10, 300], range(3, 300)])
def test_a_habit_is_not_taken_for_agreement(habit, lengths):
    chance, (rate, on_times, on_words) = random.Random(1), HABITS[habit]
    clips = [(s, *rate(scene(chance, s), s)) for s in chance.choices(lengths, k=60)]
    found = measured(clips)
    assert (found.times.beats_chance, found.words.beats_chance) == (on_times, on_words)


@pytest.mark.slow
@pytest.mark.parametrize("clips", [10, 40])
def test_raters_who_do_not_listen_seldom_seem_to_agree(clips):
    chance = random.Random(clips)
    runs = [measured((10, scene(chance), scene(chance)) for _ in range(clips)) for _ in range(200)]
    for figure in ("times", "words", "both"):
        assert sum(getattr(run, figure).beats_chance for run in runs) <= 10  # 5 are expected.


def test_two_people_agree_on_the_words_of_activitynet():
    a, b = (json.loads(shared(f"timed/activitynet_val_{n}.json").read_text()) for n in (1, 2))

    def own(video):
        spans = zip(video["sentences"], video["timestamps"], strict=True)
        return [{"caption": text, "spans": [span]} for text, span in spans if span[0] < span[1]]

    found = measured((a[key]["duration"], own(a[key]), own(b[key])) for key in list(a)[:300])
    assert found.words.beats_chance and found.both.beats_chance
    # Both divide a video into a few stretches, so any two timelines overlap.
    assert found.times.same_clip.value > 0.4 and found.times.difference.value < 0.1


def test_progress_compares_only_people_who_worked_apart(project, admin):
    first, second = (make_member(project, "rater") for _ in range(2))

    def rated(**fields):
        clip = make_timed_clip(project, captions=["A caption from a plain file"])
        make_caption(clip, "One", events=EVENTS, member=first, origin="rater", drafted_by="model")
        make_caption(clip, "Two", **{"events": EVENTS, "member": second} | fields)

    rated(drafted_by="model")
    rated(origin="generated")
    rated(state="rejected")
    rated(language="de")
    assert agreement_of(project) is None
    rated()
    rated(events=[])
    found = agreement_of(project)
    assert (found.clips, found.times.same_clip.value) == (2, 0.5)
    assert "10 clips need two raters" in client_of(admin).get("/p/ward/progress/").text
