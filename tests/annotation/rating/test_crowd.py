import csv
from datetime import timedelta

import pytest
from django.test import Client
from django.utils import timezone

from annotation.models import Participant
from annotation.rating.crowd import entry_path
from projects.accounts.throttle import WRONG_SECRETS
from projects.models import Role
from projects.models.secrets import hash_secret
from projects.people.members import enrol, erase_identity
from tests.annotation.rating.working import offer_clips, set_rules
from tests.factories import client_of

ASSIGNMENTS = "/api/v1/projects/ward/assignments/"


def make_link(project, secret="secret", **fields):
    fields = {"name": "Pilot", "batch_size": 2, "completion_code": "C0 DE&1"} | fields
    return project.crowd_links.create(secret_hash=hash_secret(secret), **fields)


def arrive(person="p1", session="s1", secret="secret"):
    client = Client()
    query = f"?PROLIFIC_PID={person}&STUDY_ID=study&SESSION_ID={session}"
    return client, client.post(entry_path(secret) + query)


def work(client):
    """As the page does, with a clip held ahead. Returns the clips and the standing at the end."""
    clips = []
    while (answer := client.post(ASSIGNMENTS)).status_code == 200:
        client.post(f"{ASSIGNMENTS}desk/")
        assert client.get(f"{ASSIGNMENTS}standing/").json()["completion_code"] == ""
        url = f"{ASSIGNMENTS}{answer.json()['id']}/annotation/"
        client.put(url, {"caption": "A dog barks."}, content_type="application/json")
        clips.append(answer.json()["clip"]["id"])
    return clips, client.get(f"{ASSIGNMENTS}standing/").json()


@pytest.fixture
def link(project):
    offer_clips(project, 5)
    return make_link(project)


def test_a_participant_does_one_batch_and_leaves_with_the_code(project, link):
    set_rules(project, require_qualification=True)
    client, answer = arrive()
    assert answer.url == "/p/ward/rate/"
    clips, standing = work(client)
    assert len(clips) == project.captions.count() == 2
    assert (
        standing["completion_url"] == "https://app.prolific.com/submissions/complete?cc=C0+DE%261"
    )
    assert link.participants.get().finished_at
    assert work(arrive()[0]) == ([], standing)


def test_a_second_study_gives_the_same_person_other_clips(project, link):
    first, _standing = work(arrive()[0])
    make_link(project, "second", batch_size=20, completion_code="TWO")
    second, standing = work(arrive(session="s2", secret="second")[0])
    assert len({*first, *second}) == 5
    assert standing["completion_code"] == "TWO"  # The clips ran out before the batch did.


def test_looking_at_the_link_takes_no_place(link, client):
    assert "listen to 2 clips" in client.get(entry_path("secret") + "?PROLIFIC_PID=p1").text
    assert not link.participants.exists()


@pytest.mark.parametrize("change", [{"max_participants": 1}, {"is_open": False}])
def test_a_full_or_closed_link_admits_only_those_it_has(project, link, change):
    arrive()
    project.crowd_links.update(**change)
    assert "no places left" in arrive("p2")[1].text
    assert arrive()[1].status_code == 302


def test_an_id_alone_does_not_open_an_account(project, link):
    arrive()
    assert "already taken part" in arrive(session="another")[1].text
    enrol(project, link.participants.get().member.user, Role.ADMIN)
    assert "can no longer sign you in" in arrive()[1].text


@pytest.mark.parametrize("person", ["", "{{%PROLIFIC_PID%}}", "x" * 65])
def test_a_missing_id_is_explained(link, person):
    assert "lacks your Prolific ID" in arrive(person)[1].text


def test_wrong_secrets_are_rate_limited(link):
    for _attempt in range(WRONG_SECRETS.allowed):
        assert arrive(secret="wrong")[1].status_code == 404
    assert arrive()[1].status_code == 429


def test_erasing_a_participant_forgets_their_ids(link, admin):
    arrive()
    erase_identity(actor=admin, member=link.participants.get().member)
    assert (
        Participant.objects.values_list("prolific_id", "study_id", "session_id").get() == ("",) * 3
    )


def test_everyone_has_an_outcome_and_only_workers_keep_a_place(admin, project, link):
    project.crowd_links.update(max_participants=1)
    skipper, _ = arrive("skips")
    while (answer := skipper.post(ASSIGNMENTS)).status_code == 200:
        skipper.post(f"{ASSIGNMENTS}{answer.json()['id']}/skip/")
    assert skipper.get(f"{ASSIGNMENTS}standing/").json()["completion_code"] == ""
    arrive("leaves")
    Participant.objects.update(active_at=timezone.now() - timedelta(hours=1))
    work(arrive("works")[0])
    assert arrive("declines")[1].status_code == 400

    client_of(admin).post(f"/p/ward/crowd/{link.pk}/switch/", {"max_participants": 2})
    set_rules(project, consent={"en": "May we?"})
    arrive("declines")[0].post("/p/ward/consent/", {"decline": ""})
    table = client_of(admin).get("/p/ward/progress/raters.csv").getvalue().decode()
    assert {row["prolific_id"]: row["outcome"] for row in csv.DictReader(table.splitlines())} == {
        "skips": "skipped",
        "leaves": "dropped_out",
        "works": "finished",
        "declines": "declined",
    }
