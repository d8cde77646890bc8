import csv
import io
import statistics
from collections import Counter
from datetime import date, timedelta

import pytest
from django.utils import timezone
from hypothesis import given
from hypothesis import strategies as st

from annotation.crowds.participants import admit
from annotation.models import Annotation, CrowdLink
from annotation.rating.assigning import next_assignment
from annotation.supervision.progress import Coverage, daily_pace, expected_finish, median_of_counts
from annotation.supervision.review import decide
from projects.models import Clip, Role
from tests.annotation.rating.working import offer_clips, set_rules, want_raters
from tests.annotation.supervision.helping import assess_project, write
from tests.factories import make_clip, make_member


def dashboard(client):
    return client.get("/p/ward/progress/").context


def table(client, **period):
    text = client.get("/p/ward/progress/raters.csv", period).getvalue().decode("utf-8-sig")
    return list(csv.DictReader(io.StringIO(text)))


def test_each_raters_figures(project, admin, raters, client):
    offer_clips(project, 3)
    write(raters[0], "A dog barks.", 30)
    write(raters[0], "Rain falls on a roof.", 100)
    rejected = write(raters[0], "Dog.", 4)
    write(raters[1], "The dog is barking.")
    write(raters[1], "Wind.")
    decide(actor=admin, caption=rejected, decision="reject")
    work, _ = dashboard(client)["raters"][0]
    assert (work.member, work.count, work.median_seconds) == (raters[0], 3, 30)
    assert (work.mean_words, work.vocabulary, work.similarity) == (3, 7, 0.5)
    assert work.hasty_share == work.rejected_share == pytest.approx(1 / 3)
    row = table(client)[0]
    assert (row["annotations"], row["rejected"], row["hours"]) == ("3", "1", "0.037")


def test_a_careless_rater_stands_out_after_five_clips(project, raters, client):
    offer_clips(project, 5)
    for number in range(5):
        write(raters[0], f"A dog barks {number} times.")
        write(raters[1], f"{number} dogs are barking.")
        write(raters[2], "People talk.", seconds=3)
    page = client.get("/p/ward/progress/")
    assert "The work of 1 rater needs a look." in page.text
    assert [(work.member, concerns) for work, concerns in page.context["raters"]] == [
        (raters[2], {"similarity", "hasty"}), (raters[0], set()), (raters[1], set()),
    ]  # fmt: skip


def test_coverage_counts_only_captions_that_count(project, admin, raters, outsider, client):
    want_raters(project, 1)
    offer_clips(project, 4, scene=project.scenes.create(name="ward"))
    offer_clips(project, 1)
    offer_clips(project, 1, state=Clip.State.EXCLUDED)
    make_clip(project, media=False)
    offer_clips(outsider.project, 1)
    next_assignment(actor=make_member(outsider.project, Role.RATER))
    _, returned, rejected = (write(raters[0]) for _ in range(3))
    next_assignment(actor=raters[0])
    decide(actor=admin, caption=returned, decision="return", comment="More, please.")
    decide(actor=admin, caption=rejected, decision="reject")
    assert dashboard(client)["scenes"] == [
        Coverage("ward", clips=4, complete=1, wanted=4, missing=3),
        Coverage("", clips=1, complete=0, wanted=1, missing=1),
    ]


def test_practice_is_paid_for_but_not_measured(project, raters, client):
    offer_clips(project, 1, state=Clip.State.PRACTICE)
    set_rules(project, require_qualification=True)
    write(raters[0], seconds=360)
    assert (dashboard(client)["raters"], dashboard(client)["today"]) == ([], 0)
    (row,) = table(client)
    assert (row["annotations"], row["practice"], row["hours"]) == ("0", "1", "0.1")
    assert row["median_seconds"] == ""


def test_the_csv_is_safe_and_names_people_to_pay_for_a_period(project, client):
    offer_clips(project, 3)
    link = CrowdLink.objects.create(project=project, name="Pilot", completion_code="C")
    participant = admit(link=link, prolific_id="5f3c", study_id="s", session_id="1")
    early = write(make_member(project, Role.RATER, name="=1+1"))
    write(participant)
    write(participant)
    Annotation.objects.filter(caption=early).update(submitted_at=timezone.now() - timedelta(3))
    assess_project(project)
    today = timezone.localdate()
    assert [row["prolific_id"] for row in table(client, since=today)] == ["5f3c"]
    assert [row["name"] for row in table(client, until=today - timedelta(1))] == ["'=1+1"]
    backwards = {"since": today, "until": "2000-01-01"}
    assert client.get("/p/ward/progress/raters.csv", backwards).status_code == 400
    assert dashboard(client)["finish"] == today + timedelta(8)  # Six to go, at three in four days.


def test_no_finish_is_promised_that_the_raters_cannot_reach(project, rater, client):
    want_raters(project, 2)
    offer_clips(project, 2)
    for _clip in range(2):
        write(rater)
        page = client.get("/p/ward/progress/")
        assert page.context["finish"] is None
        assert "until more raters are invited" in page.text
    link = CrowdLink.objects.create(project=project, name="Pilot", completion_code="C")
    assert dashboard(client)["finish"]
    link.delete()
    make_member(project, Role.RATER)
    assert dashboard(client)["finish"]


def test_pace_is_that_of_the_last_week():
    today = date(2030, 1, 20)
    assert daily_pace({today: 12}, today) == 12
    assert daily_pace({date(2030, 1, 13): 900, date(2030, 1, 14): 70}, today) == 10
    assert expected_finish(25, 10, today) == date(2030, 1, 23)
    assert expected_finish(25, daily_pace({date(2030, 1, 1): 70}, today), today) is None
    assert expected_finish(10**7, 1 / 7, today) == date.max


@given(st.lists(st.integers(0, 9), min_size=1))
def test_median_of_counts(values):
    assert median_of_counts(list(Counter(values).items())) == statistics.median(values)


def test_an_empty_project_says_what_to_do_next(client):
    assert "Add recordings" in client.get("/p/ward/progress/").text
    assert "Add recordings" in client.get("/p/ward/clips/").text
    assert "Nothing waits for review" in client.get("/p/ward/review/").text
