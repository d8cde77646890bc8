"""Threads, each with a connection of its own, on whichever database the tests are given."""

import random
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from threading import Barrier

import pytest
from django.db import connection

from annotation.models import Assignment, Caption, Revision
from annotation.models.assignments import recount_slots
from annotation.rating.assigning import assignment_ahead, next_assignment, skip_assignment
from projects.models import Member
from tests.annotation.rating.working import (
    let_time_pass,
    make_raters,
    offer_clips,
    open_slots,
    submit,
)

pytestmark = pytest.mark.django_db(transaction=True)


def together(tasks):
    barrier = Barrier(len(tasks))

    def run(task):
        try:
            barrier.wait()
            return task()
        finally:
            connection.close()

    with ThreadPoolExecutor(len(tasks)) as pool:
        return list(pool.map(run, tasks))


def test_identical_submissions_that_arrive_together_make_one_row(project, rater):
    offer_clips(project, 1)
    next_assignment(actor=rater)
    copies = [Assignment.objects.get() for _copy in range(6)]
    assert len(set(together([partial(submit, copy) for copy in copies]))) == 1
    assert (Caption.objects.count(), Revision.objects.count(), open_slots(project)) == (1, 0, [2])


def test_one_rater_asking_from_many_tabs_gets_one_clip(project, rater):
    offer_clips(project, 6)
    tabs = [partial(next_assignment, actor=Member.objects.get(pk=rater.pk)) for _tab in range(6)]
    assert len(set(together(tabs))) == Assignment.objects.count() == 1


@pytest.mark.slow
def test_eight_raters_who_race_skip_and_run_late_fill_each_clip_exactly(project):
    clips, raters = offer_clips(project, 12), make_raters(project, 8)
    overdue = [next_assignment(actor=rater) for rater in raters]
    let_time_pass(hours=1)

    def work(number):
        rater, chance = raters[number], random.Random(number)
        if number % 2:
            submit(overdue[number])
        while assignment := next_assignment(actor=rater):
            assignment_ahead(actor=rater)
            if number < 4 and chance.random() < 0.4:
                skip_assignment(actor=rater, assignment=assignment)
            else:
                submit(assignment)

    def recount():
        for _round in range(20):
            recount_slots(project, project.clips.all())

    together([recount, *(partial(work, number) for number in range(8))])
    for rater in raters:  # A slot may have been skipped after the others had gone.
        while assignment := next_assignment(actor=rater):
            submit(assignment)

    counted = Caption.objects.filter(state__in=Caption.COUNTED).values_list("clip", "member")
    assert Counter(clip for clip, _member in counted) == {clip.pk: 3 for clip in clips}
    assert len(set(counted)) == len(counted)
    assert open_slots(project) == [0] * 12
