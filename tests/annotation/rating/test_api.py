import pytest

from annotation.models import Caption
from projects.models import Role
from tests.annotation.rating.working import ANSWERS, offer_clips, rate, set_rules
from tests.factories import api_of, client_of, make_clip, make_member

ASSIGNMENTS = "/api/v1/projects/ward/assignments/"
BODY = {"answers": ANSWERS, "caption": "A dog barks."}


def put(api, assignment_id, body=BODY):
    url = f"{ASSIGNMENTS}{assignment_id}/annotation/"
    return api.put(url, body, content_type="application/json")


def test_the_promised_routes(project, rater, outsider):
    make_clip(project, seconds=0.5)
    api = api_of(rater)
    assignment = api.post(ASSIGNMENTS).json()
    assert api.post(ASSIGNMENTS).json() == assignment
    assert assignment["clip"]["duration"] == 0.5
    audio = api.get(assignment["clip"]["audio_url"], headers={"Range": "bytes=0-3"})
    assert (audio.status_code, audio.content) == (206, b"fLaC")
    assert api_of(outsider).get(assignment["clip"]["audio_url"]).status_code == 404

    first, again = put(api, assignment["id"]), put(api, assignment["id"])
    assert (first.status_code, again.status_code) == (201, 200)
    assert first.json() == again.json() == first.json() | BODY
    assert Caption.objects.count() == 1
    assert api.post(ASSIGNMENTS).status_code == 204


def test_a_script_is_told_what_the_listening_rule_wants(project, rater):
    set_rules(project, require_listening=True)
    offer_clips(project, 1)
    api = api_of(rater)
    refusal = put(api, api.post(ASSIGNMENTS).json()["id"])
    assert refusal.status_code == 400
    assert '"heard": true' in refusal.json()["detail"]


@pytest.mark.parametrize(
    "change",
    [
        {"caption": None},
        {"caption": "a\0b"},
        {"answers": {"sounds": ["barking"]}},
        {"answers": {"sounds": "\ud800"}},
        {"answers": {"\ud800": "barking"}},
        {"answers": "barking"},
        {"seconds": -1},
    ],
    ids=ascii,
)
def test_a_malformed_submission_is_a_400(project, rater, change):
    offer_clips(project, 1)
    api = api_of(rater)
    assert put(api, api.post(ASSIGNMENTS).json()["id"], BODY | change).status_code == 400


def test_a_second_rater_sees_nothing_of_the_first(project, rater):
    offer_clips(project, 1)
    first = rate(rater, "A walrus bellows.", answers={"sounds": "walrus"}).assignment_id
    second = make_member(project, Role.RATER)
    api = api_of(second)
    own = api.post(ASSIGNMENTS)
    answers = [own, client_of(second).get("/p/ward/rate/")]
    answers += [api.get(ASSIGNMENTS + path) for path in ("", "standing/", f"{own.json()['id']}/")]
    assert all(each.status_code == 200 and b"walrus" not in each.content for each in answers)
    theirs = f"{ASSIGNMENTS}{first}/"
    refused = [api.get(theirs), api.get(f"{theirs}annotation/"), api.post(f"{theirs}skip/")]
    assert {each.status_code for each in [*refused, put(api, first)]} == {404}
    assert b"walrus" in client_of(rater).get("/p/ward/rate/").content


def test_a_private_clip_leaves_the_raters_who_already_did_it(project, rater):
    make_clip(project)
    rate(rater)
    api, flagger = api_of(rater), api_of(make_member(project, Role.RATER))
    assert api.get(ASSIGNMENTS).json()["count"] == 1
    assignment = flagger.post(ASSIGNMENTS).json()
    flagged = flagger.post(f"{ASSIGNMENTS}{assignment['id']}/flag/", {"reason": "private"})
    assert flagged.status_code == 204
    assert api.get(ASSIGNMENTS).json()["count"] == 0
    assert api.get(assignment["clip"]["audio_url"]).status_code == 404


def test_the_desk_moves_up_with_each_submit(project, rater):
    offer_clips(project, 2)
    api = api_of(rater)
    first = api.post(f"{ASSIGNMENTS}desk/").json()
    assert (first["open"]["state"], first["ahead"]["state"]) == ("open", "ahead")
    assert api.post(f"{ASSIGNMENTS}desk/").json() == first

    put(api, first["open"]["id"])
    second = api.post(f"{ASSIGNMENTS}desk/").json()
    assert (second["open"], second["ahead"]) == (first["ahead"] | {"state": "open"}, None)
    assert (second["standing"]["done"], second["standing"]["left"]) == (1, 1)

    put(api, second["open"]["id"])
    last = api.post(f"{ASSIGNMENTS}desk/").json()
    assert (last["open"], last["ahead"], last["standing"]["left"]) == (None, None, 0)


def test_standing_counts_what_is_open_to_this_rater(project, rater):
    offer_clips(project, 6)
    api = api_of(rater)
    for seconds in (10, 20, 90):
        rate(rater, generated=True, seconds=seconds)
    api.post(f"{ASSIGNMENTS}{api.post(ASSIGNMENTS).json()['id']}/skip/")
    api.post(ASSIGNMENTS)
    assert api.get(f"{ASSIGNMENTS}standing/").json()["summary"] == "3 done · 2 left · 20 s a clip"


def test_standing_stops_counting_in_a_large_project(project, rater, monkeypatch):
    monkeypatch.setattr("annotation.rating.progress.COUNT_UP_TO", 3)
    offer_clips(project, 9)
    for _clip in range(4):
        rate(rater)
    assert "4 done · 3+ left" in api_of(rater).get(f"{ASSIGNMENTS}standing/").json()["summary"]
