from datetime import timedelta

import pytest
from django.utils import timezone

from annotation.models import CrowdLink, Participant, Rater
from annotation.rating.eligibility import STOP_AT
from evaluation.models import Sheet
from evaluation.practice.actions import answer_practice
from evaluation.recruiting.crowd import make_study_link
from evaluation.recruiting.methods import recruitment_methods
from evaluation.studies.lifecycle import close_study
from evaluation.studies.progress import evaluators_short, tally
from projects.deletion import delete
from tests.annotation.crowds.arriving import ASSIGNMENTS, arrive, make_link, payment_rows, work
from tests.annotation.headphones.answering import take_check
from tests.annotation.rating.working import set_rules
from tests.evaluation.practice.practising import RIGHT, make_practice
from tests.evaluation.studies.judging import make_study, make_systems, work_through
from tests.factories import api_of, client_of

SHEETS = "/api/v1/projects/ward/sheets/"
JSON = "application/json"


@pytest.fixture
def systems(admin):
    return make_systems(admin, clips=4)


@pytest.fixture
def study(admin, systems):
    return make_study(admin, systems)


def link_to(admin, study, **fields):
    link = CrowdLink(**{"name": "Judges", "batch_size": 2, "completion_code": "DONE"} | fields)
    link.secret = make_study_link(actor=admin, study=study, link=link).split("/")[-2]
    return link


def judge(client, most=99):
    """As the page does, with a sheet held ahead. Returns the sheets and the completion code."""
    sheets = []
    while len(sheets) < most and (answer := client.post(SHEETS)).status_code == 200:
        sheets.append(sheet := answer.json())
        client.post(SHEETS, {"after": sheet["id"]}, JSON)
        assert client.get(f"{SHEETS}completion/").json()["completion_code"] == ""
        scores = {caption["id"]: 2 for caption in sheet["captions"]}
        assert client.put(sheet["ratings_url"], {"scores": scores}, JSON).status_code == 201
    return sheets, client.get(f"{SHEETS}completion/").json()["completion_code"]


def outcomes(admin, link):
    rows = payment_rows(admin, link).items()
    return {name: (row["outcome"], int(row["done"]), row["code_given"]) for name, row in rows}


def test_a_participant_consents_does_one_batch_of_one_study_and_gets_the_code(
    admin, project, systems
):
    older, study = make_study(admin, systems), make_study(admin, systems)
    set_rules(project, consent={"en": "May we?"})
    typed = {"name": "Judges", "completion_code": "DONE", "batch_size": 3, "max_participants": 9}
    page = client_of(admin).post(f"/p/ward/studies/{study.pk}/crowd/", typed, follow=True)
    secret = page.context["address"].partition("?")[0].split("/")[-2]

    client, answer = arrive(secret=secret)
    assert answer.url == "/p/ward/judge/"
    assert client.post(SHEETS).status_code == client.post(ASSIGNMENTS).status_code == 403
    client.post("/p/ward/consent/", {"agree": ""})
    sheets, code = judge(client)
    assert [(each["workload"]["done"], each["workload"]["left"]) for each in sheets] == [
        (0, 3),
        (1, 2),
        (2, 1),
    ]
    assert (code, tally(study).done, tally(older).done) == ("DONE", 3, 0)
    assert judge(arrive(secret=secret)[0]) == ([], "DONE")


@pytest.mark.slow
def test_every_participant_has_a_row_and_an_outcome_that_outlive_the_study(admin, project, systems):
    study = make_study(admin, systems, require_headphones=True)
    link = link_to(admin, study, screen_out_code="NOPHONES")
    names = ["leaves", "fails", "skips", "finishes", "works", "declines"]
    clients = {name: arrive(name, secret=link.secret)[0] for name in names}
    for name in names[:5]:
        assert clients[name].post(SHEETS).json()["page"] == "/p/ward/headphones/"
        take_check(clients[name], wrong=[4] * (name == "fails"))
    assert "cc=NOPHONES" in clients["fails"].get(clients["fails"].post(SHEETS).json()["page"]).text
    while (answer := clients["skips"].post(SHEETS)).status_code == 200:
        clients["skips"].post(answer.json()["skip_url"])
    judge(clients["finishes"])
    judge(clients["works"], most=1)
    clients["works"].post(SHEETS)
    link.participants.filter(prolific_id="leaves").update(active_at=timezone.now() - timedelta(1))
    set_rules(project, consent={"en": "May we?"})
    clients["declines"].post("/p/ward/consent/", {"decline": ""})
    expected = {
        "leaves": ("dropped_out", 0, ""),
        "fails": ("screened_out", 0, "NOPHONES"),
        "skips": ("skipped", 0, ""),
        "finishes": ("finished", 2, "DONE"),
        "works": ("working", 1, ""),
        "declines": ("declined", 0, ""),
    }
    assert outcomes(admin, link) == expected

    delete(admin, study, name=study.name)
    set_rules(project, consent={})
    assert [judge(clients[name])[1] for name in ("works", "fails")] == ["DONE", "NOPHONES"]
    assert outcomes(admin, link) == expected | {"works": ("finished", 1, "DONE")}
    assert "A deleted study" in client_of(admin).get("/p/ward/crowd/").text


def test_a_study_that_closes_pays_those_at_work_and_admits_no_more(admin, study):
    link = link_to(admin, study)
    client, _ = arrive(secret=link.secret)
    idle, _ = arrive("idle", secret=link.secret)
    judge(client, most=1)
    assert (
        "participants at work: 2" in client_of(admin).get(f"/p/ward/studies/{study.pk}/close/").text
    )
    assert client.post(SHEETS).status_code == 200

    client_of(admin).post(f"/p/ward/studies/{study.pk}/close/")
    assert (judge(client), judge(idle)) == (([], "DONE"), ([], ""))
    assert "no places left" in arrive("p2", secret=link.secret)[1].text

    client_of(admin).post(f"/p/ward/studies/{study.pk}/reopen/")
    assert judge(client) == ([], "DONE")
    assert len(judge(idle)[0]) == 2


def test_loading_a_sheet_ahead_counts_as_activity(admin, study):
    link = link_to(admin, study, max_participants=1, batch_size=4)
    client, _ = arrive(secret=link.secret)
    (sheet,), _code = judge(client, most=1)
    Participant.objects.update(active_at=timezone.now() - timedelta(minutes=10))
    client.post(SHEETS, {"after": sheet["id"] + 1}, JSON)
    assert "Every place is taken" in arrive("p2", secret=link.secret)[1].text


def test_correcting_an_earlier_batch_does_nothing_for_the_next(admin, study):
    link = link_to(admin, study, batch_size=1, batches_per_person=2)
    (sheet,), _code = judge(arrive(secret=link.secret)[0])
    client, _ = arrive(session="s2", secret=link.secret)
    client.put(
        sheet["ratings_url"], {"scores": {each["id"]: 3 for each in sheet["captions"]}}, JSON
    )
    assert len(judge(client)[0]) == 1


@pytest.mark.slow
def test_one_who_flags_every_clip_is_stopped_without_a_code_and_changes_no_result(admin, evaluator):
    study = make_study(admin, make_systems(admin, clips=14))
    work_through(evaluator)
    link = link_to(admin, study)
    client, _ = arrive(secret=link.secret)
    while (answer := client.post(SHEETS)).status_code == 200:
        client.post(answer.json()["skip_url"], {"flag": "private"}, JSON)
    assert admin.project.clips.filter(state="private").count() == STOP_AT
    assert (tally(study).done, outcomes(admin, link)) == (14, {"p1": ("skipped", 0, "")})


def test_an_invited_evaluator_who_was_stopped_is_told_why(evaluator, study):
    api = api_of(evaluator)
    api.post(SHEETS)
    Rater.objects.update_or_create(member=evaluator, defaults={"is_stopped": True})
    assert api.post(SHEETS).status_code == 204
    assert "until an admin has looked" in api.get(f"{SHEETS}completion/").json()["closing"]


def test_the_sheets_of_one_who_left_go_to_a_newcomer(admin, systems):
    link = link_to(admin, make_study(admin, systems, clips=1, evaluators_per_clip=1))
    arrive("leaves", secret=link.secret)[0].post(SHEETS)
    assert "no places left" in arrive("early", secret=link.secret)[1].text
    Sheet.objects.update(expires_at=timezone.now())
    assert len(judge(arrive("late", secret=link.secret)[0])[0]) == 1


@pytest.mark.slow
def test_a_crowd_rater_never_judges_their_own_clips(admin, project, study):
    set_rules(project, require_listening=False)
    make_link(project)
    captioned, _standing = work(arrive()[0])
    sheets, code = judge(arrive(session="s2", secret=link_to(admin, study, batch_size=9).secret)[0])
    assert len({*captioned, *(sheet["clip"]["id"] for sheet in sheets)}) == 4
    assert (len(sheets), code) == (2, "DONE")
    assert work(arrive()[0])[1]["completion_code"] == "C0 DE&1"


@pytest.mark.slow
def test_a_new_batch_leaves_the_sheets_of_an_abandoned_one(admin, systems, study):
    other = make_study(admin, systems)
    arrive(secret=link_to(admin, study).secret)[0].post(SHEETS)
    judge(arrive(session="s2", secret=link_to(admin, other).secret)[0])
    assert (tally(study).done, tally(other).done) == (0, 2)


@pytest.mark.slow
def test_a_short_batch_ends_with_its_repeat(admin, systems):
    link = link_to(admin, make_study(admin, systems, check_repeats=True), batch_size=3)
    judge(arrive(secret=link.secret)[0])
    kinds = Sheet.objects.order_by("id").values_list("kind", flat=True)
    assert list(kinds) == ["ordinary", "ordinary", "repeat"]


@pytest.mark.slow
def test_one_who_fails_the_check_still_gets_the_studies_without_it(admin, evaluator, systems):
    checked, unchecked = (
        make_study(admin, systems, require_headphones=True),
        make_study(admin, systems),
    )
    api = api_of(evaluator)
    take_check(api, wrong=[1])
    judge(api)
    assert (tally(checked).done, tally(unchecked).done) == (0, 4)
    assert api.post(SHEETS).json()["page"] == "/p/ward/headphones/"


def test_participants_of_one_study_are_not_counted_on_for_another(admin, systems, study):
    url = f"/api/v1/projects/ward/studies/{study.pk}/crowd-links/"
    made = api_of(admin).post(url, {"name": "Judges", "completion_code": "DONE"}, JSON).json()
    arrive(secret=made["url"].split("/")[-2])
    assert api_of(admin).get(url).json()["results"][0]["role"] == "evaluator"
    assert [evaluators_short(each) for each in (study, make_study(admin, systems))] == [0, 3]


@pytest.mark.slow
def test_the_methods_say_who_came_practised_and_was_screened_out(
    admin, evaluator, systems, run_jobs
):
    study = make_study(admin, systems, require_headphones=True)
    link, practice = link_to(admin, study, screen_out_code="NO"), make_practice(admin, study)
    take_check(arrive("fails", secret=link.secret)[0], wrong=[1])
    take_check(client := arrive("passes", secret=link.secret)[0])
    take_check(api_of(evaluator))
    for member in (evaluator, Participant.objects.get(prolific_id="passes").member):
        answer_practice(actor=member, sheet=practice, scores=RIGHT["scale"])
    judge(client)
    assert next(recruitment_methods(study)) == "The listeners were recruited on Prolific."
    work_through(evaluator)
    close_study(actor=admin, study=study)
    run_jobs()
    assert (
        "Of the listeners, 1 came from Prolific and 1 by invitation. Listeners first had to pass "
        "a headphone check by Huggins pitch (Milne et al., 2021; all of six trials correct). It "
        "screened out 1 person before their first sheet. Each listener began with 1 practice "
        "sheet with feedback, which is not part of the results."
    ) in client_of(admin).get(study.get_absolute_url()).text


def test_flagging_the_only_sheet_earns_the_code_and_skipping_it_does_not(admin, systems):
    link = link_to(admin, make_study(admin, systems, clips=1))
    for name, body, code in [("skips", {}, ""), ("flags", {"flag": "silent"}, "DONE")]:
        client, _ = arrive(name, secret=link.secret)
        client.post(client.post(SHEETS).json()["skip_url"], body, JSON)
        assert judge(client) == ([], code)
