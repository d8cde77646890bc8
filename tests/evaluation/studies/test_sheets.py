from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from datetime import timedelta
from functools import partial
from threading import Event

import pytest
from django.db import connection
from django.utils import timezone

from annotation.rating.flags import flag_clip
from annotation.supervision.review import rule_on
from earmark.errors import InputError
from evaluation.models import Rating, Sheet
from evaluation.studies.lifecycle import close_study
from evaluation.studies.progress import evaluators_short, tally, visible_clips
from evaluation.studies.records import Submissions
from evaluation.studies.sheets import next_sheet, skip_sheet, submit_sheet
from projects.models import Member
from tests.annotation.rating.test_races import together
from tests.evaluation.studies.judging import (
    items_of,
    make_evaluators,
    make_study,
    submit,
    work_through,
)
from tests.factories import api_of, client_of, make_caption, make_clip

SHEETS = "/api/v1/projects/ward/sheets/"


def abandon(sheet):
    Sheet.objects.filter(pk=sheet.pk).update(expires_at=timezone.now() - timedelta(seconds=1))


def test_each_clip_gets_its_number_of_evaluators_and_each_system_every_place(admin, systems):
    study = make_study(admin, systems, evaluators_per_clip=4)
    sheets = [s for each in make_evaluators(admin.project, 5) for s in work_through(each)]
    places = Counter(
        [item.system for item in items_of(sheet).values()].index("gru") for sheet in sheets
    )
    assert tally(study) == (6, 24, 24)
    assert places == dict.fromkeys(range(4), 6)


@pytest.mark.slow
@pytest.mark.django_db(transaction=True)
def test_eight_evaluators_race_and_each_submits_twice_at_once(admin, systems):
    study = make_study(admin, systems, evaluators_per_clip=3)

    def race(evaluator):
        try:
            work_through(Member.objects.get(pk=evaluator.pk))
        finally:
            connection.close()

    with ThreadPoolExecutor(16) as pool:
        list(pool.map(race, make_evaluators(admin.project, 8) * 2))
    assert [clip.sheets.count() for clip in study.clips.all()] == [3] * 6
    assert Rating.objects.count() == 6 * 3 * 4


def test_no_one_gets_a_clip_that_they_captioned_or_edited(admin, evaluator, systems):
    written, edited, *others = admin.project.clips.all()
    make_caption(written, "Mine", member=evaluator)
    edited.captions.first().revise(text="Better", answers={}, by=evaluator)
    study = make_study(admin, systems, evaluators_per_clip=1)
    assert {sheet.study_clip.clip for sheet in work_through(evaluator)} == set(others)
    assert evaluators_short(study) == 1


def test_a_sheet_tells_nothing_of_where_its_captions_came_from(admin, systems):
    make_study(admin, systems, clips=1)
    first, second = (api_of(each).post(SHEETS) for each in make_evaluators(admin.project, 2))
    assert not any(word in first.text for word in ("gru", "human", "clip-", "decoy", "ordinary"))
    ids, others = ({caption["id"] for caption in r.json()["captions"]} for r in (first, second))
    assert len(ids) == 4 and not ids & others
    assert all(caption["text"].islower() for caption in first.json()["captions"])


def test_identical_captions_keep_their_own_ratings(admin, evaluator, systems):
    study = make_study(admin, systems, clips=1)
    study.clips.get().items.update(text="the same")
    sheet = next_sheet(actor=evaluator)
    submit_sheet(
        actor=evaluator, sheet=sheet, scores={key: n for n, (key, _) in enumerate(sheet.order, 1)}
    )
    rows = list(Submissions(study).rows())
    assert [row["score"] for row in rows] == [row["position"] for row in rows]
    assert len({row["item"] for row in rows}) == 4


def test_the_same_again_stores_nothing_and_a_correction_keeps_the_old(admin, evaluator, systems):
    make_study(admin, systems)
    api = api_of(evaluator)
    sheet = api.post(SHEETS).json()
    twos, threes = ({caption["id"]: score for caption in sheet["captions"]} for score in (2, 3))
    answers = [
        api.put(sheet["ratings_url"], {"scores": scores, "seconds": 900}, "application/json")
        for scores in (twos, twos, threes)
    ]
    assert [answer.status_code for answer in answers] == [201, 200, 200]
    assert list(Rating.objects.values_list("score", flat=True)) == [3] * 4
    assert Sheet.objects.get().replaced_scores == [twos]
    assert Sheet.objects.get().seconds < 900  # No longer than the sheet has existed.


@pytest.mark.parametrize(
    ("scores", "cause"),
    [([1, 2, 3], "every caption"), ([1, 2, 3, 5], "1 to 4"), ([1, 2, 3, 3], "each score once")],
)
def test_bad_scores_are_refused(admin, evaluator, systems, scores, cause):
    make_study(admin, systems, each_score_once=True)
    sheet = next_sheet(actor=evaluator)
    by_key = dict(zip(items_of(sheet), scores, strict=False))
    with pytest.raises(InputError, match=cause):
        submit_sheet(actor=evaluator, sheet=sheet, scores=by_key)


def test_an_evaluator_holds_a_sheet_and_at_most_the_one_after(admin, evaluator, systems):
    make_study(admin, systems)
    first = next_sheet(actor=evaluator)
    second = next_sheet(actor=evaluator, after=first.pk)
    assert first == next_sheet(actor=evaluator) == next_sheet(actor=evaluator, after=second.pk)
    assert second == next_sheet(actor=evaluator, after=first.pk) != first


def test_a_skipped_clip_goes_to_someone_else(admin, systems):
    make_study(admin, systems, clips=1, evaluators_per_clip=1)
    first, second = make_evaluators(admin.project, 2)
    sheet = next_sheet(actor=first)
    assert next_sheet(actor=second) is None
    skip_sheet(actor=first, sheet=sheet)
    assert next_sheet(actor=first) is None
    assert next_sheet(actor=second).study_clip == sheet.study_clip


def test_an_abandoned_clip_goes_to_someone_else_and_the_late_sheet_is_surplus(admin, systems):
    study = make_study(admin, systems, clips=1, evaluators_per_clip=1)
    slow, quick = make_evaluators(admin.project, 2)
    abandon(late := next_sheet(actor=slow))
    work_through(quick)
    submit(late)
    assert late.ratings.count() == 4
    assert {row["evaluator"] for row in Submissions(study).rows()} == {quick.pseudonym}


@pytest.mark.parametrize(("ruling", "rows"), [("dismiss", 8), ("withhold", 0)])
def test_a_flag_hides_a_clip_but_only_an_admin_takes_it_out_of_the_results(
    admin, systems, ruling, rows
):
    study = make_study(admin, systems, clips=1)
    clip = study.clips.get().clip
    done, holding, flagging = make_evaluators(admin.project, 3)
    work_through(done)
    next_sheet(actor=holding)
    api = api_of(flagging)
    api.post(api.post(SHEETS).json()["skip_url"], {"flag": "private"}, "application/json")
    assert next_sheet(actor=holding) is None
    assert tally(study) == (1, 1, 3)
    assert "count until you decide" in client_of(admin).get(study.get_absolute_url()).text

    rule_on(actor=admin, clip=clip, ruling=ruling, was_private=True)
    work_through(holding)
    assert (len(list(Submissions(study).rows())), study.planned_sheets) == (rows, 3)


def test_a_clip_with_a_flagged_clips_sound_also_waits_for_the_admin(admin, rater, systems):
    study = make_study(admin, systems, clips=1)
    twin = make_clip(admin.project, content_hash=study.clips.get().clip.content_hash)
    flag_clip(actor=rater, clip=twin, reason="private")
    assert (tally(study).clips, visible_clips(study).count()) == (1, 0)
    rule_on(actor=admin, clip=twin, ruling="withhold")
    assert tally(study).clips == 0


def test_a_sheet_that_was_read_before_the_close_does_not_count(admin, evaluator, systems):
    study = make_study(admin, systems)
    sheet = next_sheet(actor=evaluator)
    assert sheet.study.closed_at is None
    close_study(actor=admin, study=study)
    submit(sheet)
    assert tally(study).done == 0


@pytest.mark.slow
@pytest.mark.django_db(transaction=True)
def test_of_thirty_submits_that_race_a_close_only_the_earlier_count(admin, systems):
    study = make_study(admin, systems, evaluators_per_clip=6)
    sheets = [next_sheet(actor=each) for each in make_evaluators(admin.project, 30)]
    assert not any(sheet.study.closed_at for sheet in sheets)
    first_is_in, is_closed = Event(), Event()

    def close():
        first_is_in.wait(30)
        close_study(actor=admin, study=study)
        is_closed.set()

    def race(sheet):
        if sheet == sheets[-1]:  # So that there is a late one, whatever the order of the others.
            is_closed.wait(30)
        submit(sheet)
        first_is_in.set()

    together([close, *(partial(race, sheet) for sheet in sheets)])
    in_time = Sheet.objects.filter(submitted_at__lt=study.closed_at).count()
    assert 0 < in_time < 30
    assert tally(study).done == study.events.get(type="closed").sheets == in_time
    assert Rating.objects.count() == 30 * 4
    assert sum(clip.open_slots for clip in study.clips.all()) == 36 - in_time


def test_a_sheet_is_its_evaluators_alone(admin, systems):
    make_study(admin, systems)
    owner, other = make_evaluators(admin.project, 2)
    sheet = api_of(owner).post(SHEETS).json()
    scores = {caption["id"]: 1 for caption in sheet["captions"]}
    answer = api_of(other).put(sheet["ratings_url"], {"scores": scores}, "application/json")
    assert answer.status_code == api_of(other).post(sheet["skip_url"]).status_code == 404
