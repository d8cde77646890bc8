from annotation.rating.assigning import next_assignment
from projects.models import Clip
from tests.annotation.rating.working import offer_clips
from tests.annotation.supervision.helping import said, write


def test_the_practice_round_needs_practice_clips(client):
    response = client.post("/p/ward/setup/qualification/switch/", {"required": ""}, follow=True)
    assert "Choose some practice clips first" in said(response)


def test_only_who_passes_gets_real_clips(project, client, raters):
    (real,) = offer_clips(project, 1)
    offer_clips(project, 1, state=Clip.State.PRACTICE)
    client.post("/p/ward/setup/qualification/switch/", {"required": ""})
    project.rules.refresh_from_db()
    good, poor = raters[2:]
    for rater, text in ((good, "A dog barks twice."), (poor, "Stuff.")):
        write(rater, text)
        assert next_assignment(actor=rater) is None
    rows = client.get("/p/ward/setup/").context["rows"]
    assert [member for member, _ in rows[:2]] == [good, poor]
    assert "A dog barks twice." in client.get(f"/p/ward/setup/qualification/{good.pk}/").text
    client.post(f"/p/ward/setup/qualification/{good.pk}/", {"verdict": "pass"})
    client.post(f"/p/ward/setup/qualification/{poor.pk}/", {"verdict": "fail"})
    assert next_assignment(actor=good).clip == real
    assert next_assignment(actor=poor) is None
