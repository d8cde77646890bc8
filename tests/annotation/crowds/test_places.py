from datetime import timedelta

import pytest
from django.utils import timezone

from annotation.models import Participant, Rater
from tests.annotation.crowds.arriving import ASSIGNMENTS, arrive, make_link, work
from tests.annotation.rating.working import offer_clips, set_rules, want_raters

CODE = "C0 DE&1"
CONSENT = "/p/ward/consent/"


@pytest.fixture(autouse=True)
def link(project):
    set_rules(project, require_listening=False)
    offer_clips(project, 5)
    return make_link(project, max_participants=1)


def do_one(client):
    url = f"{ASSIGNMENTS}{client.post(ASSIGNMENTS).json()['id']}/annotation/"
    client.put(url, {"caption": "A dog barks."}, content_type="application/json")
    client.post(ASSIGNMENTS)


def code_of(client):
    return work(client)[1]["completion_code"]


def test_a_closed_link_admits_only_those_it_has(project):
    client, _ = arrive()
    do_one(client)
    project.crowd_links.update(is_open=False, max_participants=9)
    Participant.objects.update(outcome="dropped_out")
    assert "no places left" in arrive("p2")[1].text
    assert code_of(arrive()[0]) == CODE


def test_a_replacement_gets_the_place_and_the_clip_of_one_who_returned_at_once(project):
    project.clips.exclude(pk=project.clips.first().pk).delete()
    want_raters(project, 1)
    arrive("returns")[0].post(ASSIGNMENTS)
    assert code_of(arrive("replaces")[0]) == CODE
    assert "no places left" in arrive("late")[1].text


def test_one_who_was_taken_for_gone_gets_the_place_of_the_one_who_went(project):
    project.crowd_links.update(max_participants=2)
    reads, _returns, replaces = (arrive(name)[0] for name in ("reads", "returns", "replaces"))
    assert [code_of(reads), code_of(replaces)] == [CODE, CODE]


def test_one_who_has_begun_keeps_their_place_for_a_few_minutes():
    away, _ = arrive("away")
    do_one(away)
    assert "Try again in three minutes" in arrive("replaces")[1].text
    Participant.objects.update(active_at=timezone.now() - timedelta(minutes=3))
    assert code_of(arrive("replaces")[0]) == CODE
    clips, standing = work(away)
    assert (clips, standing["completion_code"]) == ([], "")
    assert "went to someone else" in standing["closing"]


@pytest.mark.parametrize(("is_open", "codes"), [(True, 2), (False, 0)])
def test_declining_and_then_agreeing_passes_no_limit(project, is_open, codes):
    set_rules(project, consent={"en": "May we?"})
    project.crowd_links.update(max_participants=2)
    clients = []
    for number in range(6):
        clients.append(arrive(f"p{number}")[0])
        clients[-1].post(CONSENT, {"decline": ""})
    project.crowd_links.update(is_open=is_open)
    for client in clients:
        client.post(CONSENT, {"agree": ""})
    assert [code_of(client) for client in clients].count(CODE) == codes
    assert project.captions.count() == 2 * codes


def test_one_who_was_stopped_for_skipping_takes_no_place_by_reloading():
    stopped, _ = arrive("stopped")
    Rater.objects.update(is_stopped=True)
    assert stopped.post(ASSIGNMENTS).status_code == 204
    arrive("reads")
    stopped.post(ASSIGNMENTS)
    outcomes = dict(Participant.objects.values_list("prolific_id", "outcome"))
    assert outcomes == {"stopped": "skipped", "reads": "working"}
