import pytest

from annotation.crowds.links import change_crowd_link
from annotation.crowds.participants import record_refusal
from annotation.models import HeadphoneCheck
from annotation.models.raters import new_trials
from projects.models import Role
from tests.annotation.crowds.arriving import ASSIGNMENTS, arrive, make_link, payment_rows, work
from tests.annotation.headphones.answering import CHECK, take_check
from tests.annotation.rating.working import offer_clips, set_rules
from tests.factories import api_of, client_of, make_member

PAGE = "/p/ward/headphones/"


@pytest.fixture(autouse=True)
def required(project):
    offer_clips(project, 3)
    set_rules(project, require_listening=False, require_headphones=True)


def test_a_rater_gets_clips_only_after_six_right_answers(rater):
    client = client_of(rater)
    assert client.post(ASSIGNMENTS).json()["page"] == PAGE
    assert client.post(ASSIGNMENTS).status_code == 403
    assert client.post(f"{ASSIGNMENTS}desk/").status_code == 403
    assert [reply["state"] for reply in take_check(client)] == ["started"] * 5 + ["passed"]
    assert client.get(PAGE, {"next": "/p/ward/rate/"}).url == "/p/ward/rate/"
    assert client.post(ASSIGNMENTS).status_code == 200


def test_consent_comes_before_the_check(project, rater):
    set_rules(project, consent={"en": "May we?"})
    assert client_of(rater).get("/p/ward/rate/").url.startswith("/p/ward/consent/")
    assert api_of(rater).post(CHECK).status_code == 403


def test_nothing_but_the_sound_depends_on_the_right_answers(project, rater):
    other = make_member(project, Role.RATER)
    right, wrong = take_check(api_of(rater)), take_check(api_of(other), wrong=[1])
    assert right[:5] == wrong[:5]
    assert wrong[5] == {"state": "failed", "trials": []}


def test_answers_and_sounds_differ_between_people():
    trials = [trial for _person in range(50) for trial in new_trials()]
    assert {trial["target"] for trial in trials} == {1, 2, 3}
    assert len({trial["seed"] for trial in trials}) == 300


def test_starting_again_gives_no_second_try(rater):
    api = api_of(rater)
    first = api.post(CHECK).json()["trials"][0]
    target = HeadphoneCheck.objects.get().trials[0]["target"]
    for interval in (target % 3 + 1, target):
        api.put(first["answer_url"], {"interval": interval}, "application/json")
    assert len(take_check(client_of(rater))) == 5
    assert api.post(CHECK).json() == {"state": "failed", "trials": []}
    assert api.post(ASSIGNMENTS).status_code == 403
    assert "admin can give you another try" in client_of(rater).get(PAGE).text


@pytest.mark.parametrize(("number", "interval"), [(0, 1), (2, 1), (7, 1), (1, 0), (1, 4), (1, "a")])
def test_an_impossible_answer_is_refused(rater, number, interval):
    api = api_of(rater)
    answer = api.put(f"{CHECK}trials/{number}/", {"interval": interval}, "application/json")
    assert answer.status_code == 400
    assert len(api.post(CHECK).json()["trials"]) == 6


def test_an_admin_allows_another_try_with_new_sounds(admin, rater):
    api, client = api_of(rater), client_of(admin)
    take_check(api, wrong=[6])
    failed = HeadphoneCheck.objects.get()
    assert "5 / 6" in client.get("/p/ward/headphone-checks/").text
    client.post(f"/p/ward/headphone-checks/{failed.pk}/retry/")
    assert take_check(api)[-1]["state"] == "passed"
    assert HeadphoneCheck.objects.get().trials != failed.trials


def test_a_participant_who_fails_leaves_with_the_other_code(admin, project):
    link = make_link(project, screen_out_code="NOPHONES", max_participants=1)
    take_check(arrive("fails")[0], wrong=[3])
    again, _ = arrive("fails")
    page = again.get(PAGE).text
    assert "complete?cc=NOPHONES" in page
    assert "C0" not in page.split("<main")[1]

    passes, _ = arrive("passes")
    take_check(passes)
    assert work(passes)[1]["completion_code"] == "C0 DE&1"
    rows = payment_rows(admin, link).items()
    assert {name: (row["outcome"], row["code_given"]) for name, row in rows} == {
        "fails": ("screened_out", "NOPHONES"),
        "passes": ("finished", "C0 DE&1"),
    }


def test_a_code_that_was_given_stays(admin, project):
    link = make_link(project, screen_out_code="OLD")
    take_check(client := arrive()[0], wrong=[1])
    change_crowd_link(actor=admin, link=link, screen_out_code="NEW")
    retry = client_of(admin).post(
        f"/p/ward/headphone-checks/{HeadphoneCheck.objects.get().pk}/retry/"
    )
    assert "is to be paid" in retry.text
    assert "cc=OLD" in client.get(PAGE).text
    assert client_of(admin).get(link.get_absolute_url()).context["ids"]["screened_out"] == "p1"

    HeadphoneCheck.objects.update(state="passed")  # As through a link for evaluators.
    clips, standing = work(client)
    assert (clips, standing["completion_code"]) == ([], "OLD")


def test_one_who_was_given_no_code_is_not_to_be_paid_and_can_try_again(admin, project):
    link = make_link(project)
    take_check(client := arrive()[0], wrong=[1])
    change_crowd_link(actor=admin, link=link, screen_out_code="LATER")
    assert not any(client_of(admin).get(link.get_absolute_url()).context["ids"].values())
    client_of(admin).post(f"/p/ward/headphone-checks/{HeadphoneCheck.objects.get().pk}/retry/")
    take_check(client)
    assert work(client)[1]["completion_code"] == "C0 DE&1"


def test_declining_is_no_way_to_a_closed_links_check(project):
    make_link(project, screen_out_code="NOPHONES")
    client, _ = arrive()
    record_refusal(project.members.get(participations__prolific_id="p1"))
    project.crowd_links.update(is_open=False)
    assert "no places left" in client.post(CHECK).json()["detail"]


def test_a_link_from_before_the_check_asks_to_return_the_study(admin, project):
    make_link(project)
    client, _ = arrive()
    take_check(client, wrong=[1])
    assert "Please return the study" in client.get(PAGE).text
    assert "No code for a failed headphone check" in client_of(admin).get("/p/ward/crowd/").text


def test_a_new_link_needs_the_second_code(admin):
    link = {"name": "Pilot", "completion_code": "DONE"}
    answer = api_of(admin).post("/api/v1/projects/ward/crowd-links/", link, "application/json")
    assert "those who fail the headphone check" in answer.json()["detail"]
