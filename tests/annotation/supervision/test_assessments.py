from concurrent.futures import ThreadPoolExecutor
from threading import Barrier

import pytest
from django.db import connection

from annotation.rating.assigning import next_assignment
from annotation.supervision.assessments import content_words, missing_time, similarity
from annotation.supervision.review import decide
from earmark.text.tokens import words
from tests.annotation.rating.working import make_raters, offer_clips, submit, want_raters
from tests.annotation.supervision.helping import assert_assessments_are_fresh, write
from tests.factories import make_caption


@pytest.mark.parametrize(
    ("one", "other", "expected"),
    [
        ("A dog barks.", "The dog is barking", 1),
        ("The sound of a dog.", "The sound of a train.", 0),
        ("医生在说话。", "有医生的说话声", 1),
        ("A dog.", "It is a sound.", 0),
    ],
)
def test_similarity(one, other, expected):
    assert similarity(content_words(words(one)), [content_words(words(other))]) == expected


def test_haste_allows_for_the_clip_and_the_caption():
    assert [missing_time(seconds, 10, 20) for seconds in (0, 10, 20, 90)] == [1, 0.5, 0, 0]


def test_only_original_captions_in_the_same_language_are_witnesses(project, raters):
    (clip,) = offer_clips(project, 1)
    make_caption(clip, "Dogs bark.")
    make_caption(clip, "Rain falls.", origin="translated")
    make_caption(clip, "Es regnet.", language="de")
    assert write(raters[0]).assessment.similarity == 1


def test_a_very_long_word_fits_the_vocabulary(project, raters):
    offer_clips(project, 1)
    write(raters[0], "a" * 300)
    assert raters[0].words.count() == 1


@pytest.mark.django_db(transaction=True)
def test_assessments_stay_true_when_raters_and_an_admin_race(project, admin):
    want_raters(project, 7)
    offer_clips(project, 4)
    first, *raters = make_raters(project, 7)
    to_reject = [write(first, "A dog growls.") for _ in range(4)]
    together = Barrier(len(raters) + 1, timeout=30)

    def work(rater):
        for caption in to_reject:
            assignment = rater and next_assignment(actor=rater)
            together.wait()
            if rater:
                submit(assignment, f"A dog barks {'and howls' * (rater.pk % 2)} at {rater.pk}.")
            else:
                decide(actor=admin, caption=caption, decision="reject")
        connection.close()

    with ThreadPoolExecutor(7) as pool:
        list(pool.map(work, [None, *raters]))
    assert project.assessments.count() == 28
    assert_assessments_are_fresh(project)
