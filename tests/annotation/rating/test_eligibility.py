import pytest

from annotation.corpus_queries import read_corpus
from annotation.models import Caption, Rater
from annotation.rating.assigning import assignment_ahead, next_assignment
from annotation.rating.progress import progress_of
from projects.models import Clip
from tests.annotation.rating.working import offer_clips, open_slots, rate, set_rules
from tests.factories import api_of, client_of

API = "/api/v1/projects/ward/"


def test_no_clip_is_handed_out_before_consent_to_the_present_text(project, rater):
    offer_clips(project, 1)
    set_rules(project, consent={"en": "Captions are published."})
    client, api = client_of(rater), api_of(rater)
    assert "Captions are published." in client.get("/p/ward/rate/", follow=True).text
    assert "You have not agreed" in client.post("/p/ward/consent/", {"decline": ""}).text
    assert "asks for your consent" in api.post(f"{API}assignments/").json()["detail"]

    assert client.post("/p/ward/consent/", {"agree": ""}).url == "/p/ward/rate/"
    assert Rater.objects.get().consent == {"en": "Captions are published."}
    assert api.post(f"{API}assignments/").status_code == 200

    set_rules(project, consent={"en": "Captions are sold."})
    assert api.post(f"{API}assignments/").status_code == 403
    assert api.get(f"{API}consent/").json()["is_needed"]
    api.post(f"{API}consent/")
    assert api.post(f"{API}assignments/").status_code == 200


@pytest.mark.parametrize(
    ("onward", "reached"), [("/p/ward/judge/", "/p/ward/judge/"), ("//example.org/", "/p/ward/")]
)
def test_an_evaluator_goes_on_within_the_site(project, evaluator, onward, reached):
    set_rules(project, consent={"en": "Scores are published."})
    assert (
        client_of(evaluator).post(f"/p/ward/consent/?next={onward}", {"agree": ""}).url == reached
    )


@pytest.fixture
def trainee(project, rater):
    set_rules(project, require_qualification=True)
    offer_clips(project, 1)
    offer_clips(project, 2, state=Clip.State.PRACTICE)
    rater.project = project
    return rater


def test_practice_comes_first_and_stays_out_of_the_dataset(project, trainee):
    assert (progress_of(trainee).is_practice, progress_of(trainee).left) == (True, 2)
    assert {rate(trainee).caption.state, rate(trainee).caption.state} == {Caption.State.PRACTICE}
    assert next_assignment(actor=trainee) is None
    assert Rater.objects.get().qualification == Rater.Qualification.WAITING
    assert "An admin will look" in progress_of(trainee).closing
    assert open_slots(project) == [3, 0, 0]
    assert not any(clip.captions for clip in read_corpus(project).clips)

    Rater.objects.update(qualification=Rater.Qualification.PASSED)
    assert rate(trainee).caption.state == Caption.State.UNREVIEWED
    assert progress_of(trainee).done == 1


@pytest.mark.parametrize(("decision", "next_state"), [("passed", "active"), ("failed", None)])
def test_a_decision_in_mid_round_ends_it(trainee, decision, next_state):
    next_assignment(actor=trainee), assignment_ahead(actor=trainee)
    Rater.objects.update(qualification=decision)
    assignment = next_assignment(actor=trainee)
    assert (assignment and assignment.clip.state) == next_state
