import pytest

from annotation.crowds.participants import admit, find_crowd_link
from annotation.rating.assigning import next_assignment
from earmark.errors import InputError
from projects.models import Clip
from tests.annotation.rating.working import offer_clips
from tests.annotation.supervision.helping import said, write


def test_the_practice_round_needs_practice_clips(client):
    response = client.post("/p/ward/qualification/switch/", {"required": ""}, follow=True)
    assert "Choose some practice clips first" in said(response)


def test_only_who_passes_gets_real_clips(project, client, raters):
    (real,) = offer_clips(project, 1)
    offer_clips(project, 1, state=Clip.State.PRACTICE)
    client.post("/p/ward/qualification/switch/", {"required": ""})
    project.rules.refresh_from_db()
    good, poor = raters[2:]
    for rater, text in ((good, "A dog barks twice."), (poor, "Stuff.")):
        write(rater, text)
        assert next_assignment(actor=rater) is None
    rows = client.get("/p/ward/qualification/").context["rows"]
    assert [member for member, _ in rows[:2]] == [good, poor]
    assert "A dog barks twice." in client.get(f"/p/ward/qualification/{good.pk}/").text
    client.post(f"/p/ward/qualification/{good.pk}/", {"verdict": "pass"})
    client.post(f"/p/ward/qualification/{poor.pk}/", {"verdict": "fail"})
    assert next_assignment(actor=good).clip == real
    assert next_assignment(actor=poor) is None


def test_a_crowd_link_admits_until_it_is_closed(project, client):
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
    assert "No rater will come back" in said(response)
