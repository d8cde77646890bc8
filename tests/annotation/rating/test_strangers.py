"""What someone who has only a rater's or an evaluator's link can reach."""

import pytest

from annotation.models import Example
from annotation.rating.assigning import next_assignment, skip_assignment
from annotation.rating.eligibility import STOP_AT, give_consent
from annotation.rating.flags import flag_clip
from evaluation.studies.lifecycle import close_study
from evaluation.studies.sheets import next_sheet
from projects.models import Clip
from tests.annotation.rating.working import offer_clips, open_slots, rate, set_rules, submit
from tests.evaluation.practice.practising import make_practice
from tests.evaluation.studies.judging import make_study, make_systems
from tests.factories import api_of, client_of, make_clip

API = "/api/v1/projects/ward/"


def audible(member, medium="audio"):
    api = api_of(member)
    return {
        clip
        for clip in member.project.clips.all()
        if api.get(f"{API}clips/{clip.pk}/{medium}/").status_code == 200
    }


@pytest.mark.parametrize("medium", ["audio", "video"])
def test_a_rater_hears_their_clips_and_the_examples(project, admin, rater, medium):
    own, example, other = (make_clip(project) for _ in range(3))
    project.clips.update(video=own.audio)
    Example.objects.create(clip=example)
    next_assignment(actor=rater)
    set_rules(project, consent={"en": "Your captions will be published."})
    assert audible(rater, medium) == set()
    rater.project = project
    give_consent(actor=rater)
    assert audible(rater, medium) == {own, example}
    assert audible(admin, medium) == {own, example, other}


def test_an_evaluator_hears_their_sheets_and_the_practice(project, admin, evaluator):
    study = make_study(admin, make_systems(admin, clips=4), clips=3)
    assert audible(evaluator) == set()
    own = next_sheet(actor=evaluator).study_clip.clip
    practice = make_practice(admin, study, clip=project.clips.get(study_entries=None))
    assert audible(evaluator) == {own, practice.clip}
    close_study(actor=admin, study=study)
    assert audible(evaluator) == {own}


def skip(assignment):
    skip_assignment(actor=assignment.member, assignment=assignment)


def flag(assignment):
    flag_clip(actor=assignment.member, clip=assignment.clip, reason="private")


def submit_and_flag(assignment):
    submit(assignment)
    flag(assignment)


def work_through(rater, action):
    count = 0
    while assignment := next_assignment(actor=rater):
        action(assignment)
        count += 1
    return count


@pytest.mark.parametrize("action", [skip, flag, submit_and_flag])
def test_mostly_skipping_or_flagging_ends_the_work(project, admin, rater, action):
    offer_clips(project, 3 * STOP_AT)
    api = api_of(rater)
    api.post(f"{API}assignments/desk/")
    assert work_through(rater, action) == STOP_AT
    assert "skipped or flagged most" in api.get(f"{API}assignments/standing/").json()["closing"]
    assert open_slots(project)[STOP_AT:] == [3] * 2 * STOP_AT

    browser = client_of(admin)
    assert "gets no more" in browser.get("/p/ward/review/flags/").text
    browser.post(f"/p/ward/review/stopped/{rater.pk}/")
    assert work_through(rater, action) == STOP_AT


def test_answers_and_faulty_clips_make_up_for_skips(project, rater):
    clips = offer_clips(project, 2 * STOP_AT + 5)
    for _ in range(STOP_AT):
        rate(rater)
    project.clips.filter(pk__in=[clip.pk for clip in clips[STOP_AT:][:2]]).update(is_silent=True)
    for _ in range(3):
        skip(last := next_assignment(actor=rater))
    project.clips.filter(pk=last.clip_id).update(state=Clip.State.EXCLUDED)
    assert work_through(rater, skip) == STOP_AT + 1
