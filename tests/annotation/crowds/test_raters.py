import csv
from datetime import timedelta

import pytest
from django.apps import apps
from django.contrib.sessions.models import Session
from django.utils import timezone

from annotation.crowds.links import entry_path, find_crowd_link
from annotation.crowds.participants import admit
from annotation.models import Participant
from earmark.errors import InputError
from projects.accounts.throttle import WRONG_SECRETS
from projects.models import Role
from projects.people.members import enrol, erase_identity
from tests.annotation.crowds.arriving import ASSIGNMENTS, arrive, make_link, payment_rows, work
from tests.annotation.rating.working import let_time_pass, offer_clips, set_rules, want_raters
from tests.annotation.supervision.helping import write
from tests.factories import api_of, client_of
from tests.webapp.test_migrations import migration


@pytest.fixture
def link(project):
    set_rules(project, require_listening=False)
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


def test_a_participant_who_is_signed_out_is_sent_back_to_the_link(link):
    client, _ = arrive()
    Session.objects.all().delete()
    page = client.get("/p/ward/consent/", follow=True).text
    assert "Open the link" in page and 'type="password"' not in page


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

    client_of(admin).post(f"/p/ward/crowd/{link.pk}/", {"max_participants": 2})
    set_rules(project, consent={"en": "May we?"})
    arrive("declines")[0].post("/p/ward/consent/", {"decline": ""})
    table = client_of(admin).get("/p/ward/progress/raters.csv").getvalue().decode()
    assert {row["prolific_id"]: row["outcome"] for row in csv.DictReader(table.splitlines())} == {
        "skips": "skipped",
        "leaves": "dropped_out",
        "works": "finished",
        "declines": "declined",
    }
    rows = payment_rows(admin, link).items()
    assert {name: (row["outcome"], row["done"], row["code_given"]) for name, row in rows} == {
        "skips": ("skipped", "0", ""),
        "leaves": ("dropped_out", "0", ""),
        "works": ("finished", "2", "C0 DE&1"),
        "declines": ("declined", "0", ""),
    }
    assert client_of(admin).get(link.get_absolute_url()).context["ids"]["finished"] == "works"


def test_finishing_a_later_batch_does_not_pay_for_an_abandoned_one(admin, project, link):
    arrive()
    second = make_link(project, "second", completion_code="TWO")
    work(arrive(session="s2", secret="second")[0])
    assert [payment_rows(admin, each)["p1"]["code_given"] for each in (link, second)] == ["", "TWO"]
    assert "already taken part" in arrive()[1].text


def test_the_clips_of_one_who_left_go_to_a_newcomer(project, link):
    project.clips.exclude(pk=project.clips.first().pk).delete()
    want_raters(project, 1)
    arrive("leaves")[0].post(ASSIGNMENTS)
    assert "no places left" in arrive("early")[1].text
    let_time_pass(hours=1)
    assert len(work(arrive("late")[0])[0]) == 1


def test_earlier_participants_get_their_counts(project, link):
    work(arrive()[0])
    make_link(project, "second", batch_size=1)
    work(arrive(session="s2", secret="second")[0])
    Participant.objects.update(done=0)
    migration("annotation/0008_participants_done").count_work(apps, None)
    assert list(Participant.objects.order_by("id").values_list("done", flat=True)) == [2, 1]


def test_earlier_participants_keep_their_codes(link, rater):
    link.screen_out_code = "NOPHONES"
    link.save()
    for outcome, finished_at in [
        ("finished", timezone.now()),
        ("screened_out", None),
        ("skipped", None),
    ]:
        link.participants.create(member=rater, outcome=outcome, finished_at=finished_at)
    migration("annotation/0011_codes_given").record_codes(apps, None)
    codes = link.participants.order_by("id").values_list("code_given", flat=True)
    assert list(codes) == ["C0 DE&1", "NOPHONES", ""]


def test_flagging_the_last_clip_earns_the_code_and_doing_nothing_does_not(admin, project, link):
    project.clips.exclude(pk=project.clips.first().pk).delete()
    flags, idle = arrive("flags")[0], arrive("idle")[0]
    url = f"{ASSIGNMENTS}{flags.post(ASSIGNMENTS).json()['id']}/flag/"
    flags.post(url, {"reason": "silent"}, "application/json")
    assert work(flags)[1]["completion_code"] == "C0 DE&1"
    project.clips.update(state="excluded", open_slots=0)
    assert "no work is left" in work(idle)[1]["closing"]
    assert client_of(admin).get(link.get_absolute_url()).context["ids"]["finished"] == "flags"


def test_a_repeated_submission_gets_a_new_batch_where_the_link_allows_it(admin, link):
    client_of(admin).post(link.get_absolute_url(), {"max_participants": 9, "batches_per_person": 2})
    first, second = (work(arrive(session=session)[0]) for session in ("s1", "s2"))
    assert len({*first[0], *second[0]}) == 4
    assert second[1]["completion_code"] == "C0 DE&1"
    assert client_of(admin).get(link.get_absolute_url()).context["ids"]["finished"] == "p1\np1"
    assert "already taken part" in arrive(session="s3")[1].text
    assert "Your completion code is C0 DE" in arrive(session="s1")[1].text


def test_a_script_makes_a_link_and_reads_whom_to_pay(admin, link):
    api, links = api_of(admin), "/api/v1/projects/ward/crowd-links/"
    made = api.post(
        links, {"name": "Main", "completion_code": "MAIN", "batch_size": 1}, "application/json"
    ).json()
    secret, url = made["url"].split("/")[-2], f"{links}{made['id']}/"
    work(arrive(secret=secret)[0])
    (row,) = api.get(f"{url}participants/").json()["results"]
    assert (row["prolific_id"], row["session_id"], row["code_given"]) == ("p1", "s1", "MAIN")
    assert secret not in api.get(links).text

    assert api.patch(url, {"screen_out_code": "MAIN"}, "application/json").status_code == 400
    changed = api.patch(url, {"is_open": False, "max_participants": 7}, "application/json").json()
    assert (changed["is_open"], changed["max_participants"]) == (False, 7)
    assert "no places left" in arrive("p2", secret=secret)[1].text


def test_a_crowd_link_admits_until_it_is_closed(project, admin):
    client = client_of(admin)
    offer_clips(project, 2)
    typed = {
        "name": "Pilot",
        "completion_code": "https://app.prolific.com/submissions/complete?cc=C0DE",
        "batch_size": 1,
        "max_participants": 5,
    }
    address = client.post("/p/ward/crowd/", typed, follow=True).context["address"]
    path, _, query = address.partition("?")
    assert query.startswith("PROLIFIC_PID={{%PROLIFIC_PID%}}&")
    secret = path.split("/")[-2]
    link = find_crowd_link(secret)
    assert link.completion_code == "C0DE"
    first = admit(link=link, prolific_id="a", study_id="s", session_id="1")

    page = client.post(f"/p/ward/crowd/{link.pk}/switch/", follow=True).text
    assert "1 / 5" in client.get("/p/ward/crowd/").text
    assert secret not in page
    with pytest.raises(InputError, match="no places left"):
        admit(link=find_crowd_link(secret), prolific_id="b", study_id="s", session_id="2")
    body = {"decision": "return", "comment": "More, please."}
    response = client.post(f"/p/ward/review/{write(first).pk}/", body, follow=True)
    assert "No rater will come back" in response.text
