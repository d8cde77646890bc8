import pytest
from django.core.exceptions import PermissionDenied

from annotation.models import Assignment, Caption
from annotation.models.assignments import recount_slots
from annotation.rating.assigning import assignment_ahead, next_assignment, skip_assignment
from annotation.rating.flags import flag_clip
from projects.models import Clip
from tests.annotation.rating.working import (
    let_time_pass,
    make_raters,
    offer_clips,
    open_slots,
    rate,
    submit,
    want_raters,
)
from tests.factories import make_clip


@pytest.fixture
def pair(project):
    """Two raters in a project that wants one for each clip."""
    want_raters(project, 1)
    return make_raters(project, 2)


def test_each_clip_gets_exactly_the_asked_number_of_different_raters(project):
    clips, raters = offer_clips(project, 4), make_raters(project, 5)
    while working := [rater for rater in raters if next_assignment(actor=rater)]:
        for rater in working:
            if assignment := next_assignment(actor=rater):
                submit(assignment)
    for clip in clips:
        assert (
            len({caption.member for caption in clip.captions.all()}) == clip.captions.count() == 3
        )
    assert open_slots(project) == [0] * 4


def test_asking_again_gives_the_open_assignment(project, rater):
    offer_clips(project, 2)
    assert next_assignment(actor=rater) == next_assignment(actor=rater)
    assert open_slots(project) == [2, 3]


def test_clips_without_media_or_out_of_use_are_not_offered(project, rater):
    make_clip(project, media=False)
    for state in (Clip.State.PRIVATE, Clip.State.EXCLUDED, Clip.State.PRACTICE):
        offer_clips(project, 1, state=state)
    assert next_assignment(actor=rater) is None


def test_only_raters_get_clips(evaluator):
    with pytest.raises(PermissionDenied):
        next_assignment(actor=evaluator)


def test_a_skipped_clip_goes_to_someone_else_and_never_back(project, pair):
    (clip,) = offer_clips(project, 1)
    skip_assignment(actor=pair[0], assignment=next_assignment(actor=pair[0]))
    assert next_assignment(actor=pair[0]) is None
    assert next_assignment(actor=pair[1]).clip == clip


def test_a_submitted_clip_cannot_be_skipped(project, pair):
    offer_clips(project, 1)
    skip_assignment(actor=pair[0], assignment=rate(pair[0]).assignment)
    assert open_slots(project) == [0]


def test_a_left_clip_goes_to_someone_else_and_the_late_submission_is_surplus(project, pair):
    (clip,) = offer_clips(project, 1)
    left = next_assignment(actor=pair[0])
    assert next_assignment(actor=pair[1]) is None
    let_time_pass(minutes=31)
    assert rate(pair[1]).caption.clip == clip
    assert submit(left).caption.state == Caption.State.SURPLUS
    assert clip.captions.filter(state__in=Caption.COUNTED).count() == 1
    assert open_slots(project) == [0]


def test_a_late_submission_counts_while_there_is_room(project):
    offer_clips(project, 1)
    late, other = make_raters(project, 2)
    left = next_assignment(actor=late)
    let_time_pass(minutes=31)
    next_assignment(actor=other)
    assert Assignment.objects.get(pk=left.pk).state == Assignment.State.EXPIRED
    assert submit(left).caption.state == Caption.State.UNREVIEWED
    assert open_slots(project) == [1]


def test_a_rater_who_comes_back_is_offered_the_clip_they_left(project):
    offer_clips(project, 1)
    late, other = make_raters(project, 2)
    left = next_assignment(actor=late)
    let_time_pass(minutes=31)
    rate(other)
    assert next_assignment(actor=late) == left
    assert open_slots(project) == [1]


def test_the_search_wraps_around_to_a_slot_freed_behind_it(project, pair):
    clips = offer_clips(project, 2)
    rejected = rate(pair[0]).assignment
    rate(pair[1])
    rejected.release_slot()
    assert next_assignment(actor=pair[0]) is None
    assert next_assignment(actor=pair[1]).clip == clips[0]
    assert not rejected.retake_slot()
    assert rejected.retake_slot(even_if_full=True)
    assert open_slots(project) == [0, 0]


def test_the_clip_held_ahead_comes_next(project, pair):
    offer_clips(project, 3)
    first, ahead = next_assignment(actor=pair[0]), assignment_ahead(actor=pair[0])
    assert assignment_ahead(actor=pair[0]) == ahead != first == next_assignment(actor=pair[0])
    assert next_assignment(actor=pair[1]).clip != ahead.clip
    submit(first)
    assert next_assignment(actor=pair[0]) == ahead


def test_a_clip_held_ahead_goes_to_a_rater_who_has_nothing_else(project, pair):
    offer_clips(project, 2)
    first, ahead = next_assignment(actor=pair[0]), assignment_ahead(actor=pair[0])
    assert next_assignment(actor=pair[1]).clip == ahead.clip
    submit(first)
    assert next_assignment(actor=pair[0]) is None
    assert open_slots(project) == [0, 0]


def test_a_clip_excluded_while_open_is_taken_back(project, rater):
    first, second = offer_clips(project, 2)
    next_assignment(actor=rater)
    project.clips.filter(pk=first.pk).update(state=Clip.State.EXCLUDED)
    recount_slots(project, project.clips.all())
    assert next_assignment(actor=rater).clip == second


@pytest.mark.parametrize(("reason", "left"), [("silent", 2), ("broken", 2), ("private", 0)])
def test_a_flag_skips_the_clip_and_a_private_one_leaves_everyone(project, reason, left):
    (clip,) = offer_clips(project, 1)
    flagger, other = make_raters(project, 2)
    next_assignment(actor=flagger), next_assignment(actor=other)
    for _retry in range(2):
        flag_clip(actor=flagger, clip=clip, reason=reason, note="A name is spoken.")
    assert clip.flags.get().note == "A name is spoken."
    assert next_assignment(actor=flagger) is None
    assert (next_assignment(actor=other) is None) == (reason == "private")
    assert open_slots(project) == [left]
