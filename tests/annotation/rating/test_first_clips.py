import pytest
from django.db import connection
from django.test.utils import CaptureQueriesContext

from annotation.rating.assigning import find_open_clip, next_assignment, skip_assignment
from annotation.rating.eligibility import rater_of
from annotation.supervision.clip_changes import change_clips
from tests.annotation.rating.working import make_raters, offer_clips, rate, want_raters
from tests.factories import api_of, client_of


def put_first(admin, clips, change="first"):
    chosen = admin.project.clips.filter(pk__in=[clip.pk for clip in clips])
    return change_clips(actor=admin, clips=chosen, change=change)


def test_clips_put_first_go_first_and_then_the_rest_in_order(project, admin, rater):
    a, b, c, d, e = offer_clips(project, 5)
    rate(rater)
    put_first(admin, [a, c, e])
    assert [rate(rater).caption.clip for _ in range(4)] == [c, e, b, d]


def test_a_first_clip_that_reopens_goes_out_again_at_once(project, admin):
    want_raters(project, 1)
    a, _, c, d = offer_clips(project, 4)
    put_first(admin, [c, d])
    skipping, rating = make_raters(project, 2)
    held = next_assignment(actor=skipping)
    assert [rate(rating).caption.clip for _ in range(2)] == [d, a]
    skip_assignment(actor=skipping, assignment=held)
    assert rate(rating).caption.clip == c


def test_the_api_puts_clips_first_and_takes_it_back(project, admin):
    _, b = offer_clips(project, 2)
    api, url = api_of(admin), "/api/v1/projects/ward/"
    for change, listed in (("first", [b.pk]), ("not_first", [])):
        body = {"clips": [b.pk], "change": change}
        assert api.post(f"{url}clip-changes/", body, "application/json").json() == {"changed": 1}
        assert [
            clip["id"] for clip in api.get(f"{url}clips/?only=first").json()["results"]
        ] == listed
        project.rules.refresh_from_db()
        assert project.rules.has_first_clips == bool(listed)


def test_the_progress_page_counts_the_first_clips(project, admin, rater):
    want_raters(project, 1)
    put_first(admin, offer_clips(project, 5)[2:])
    rate(rater)
    next_assignment(actor=rater)
    first = client_of(admin).get("/p/ward/progress/").context["first"]
    assert (first.complete, first.clips) == (1, 3)


@pytest.mark.skipif(connection.vendor != "sqlite", reason="reads SQLite's query plan")
def test_a_first_clip_is_found_by_its_index(project, admin, rater):
    put_first(admin, offer_clips(project, 3)[2:])
    stored = rater_of(rater)
    with CaptureQueriesContext(connection) as queries:
        find_open_clip(stored)
    (query,) = queries
    with connection.cursor() as cursor:
        plan = str(cursor.execute(f"EXPLAIN QUERY PLAN {query['sql']}").fetchall())
    assert "open_first_clips" in plan
    assert "TEMP B-TREE" not in plan
