import pytest

from annotation.corpus_queries import read_corpus
from annotation.models import Caption
from annotation.rating.assigning import next_assignment, skip_assignment
from annotation.rating.flags import flag_clip
from annotation.supervision.review import decide, queue
from earmark.errors import InputError
from tests.annotation.rating.working import offer_clips, open_slots, set_rules, submit, want_raters
from tests.annotation.supervision.helping import assert_assessments_are_fresh, said, write
from tests.factories import client_of, make_caption


@pytest.fixture
def clip(project):
    return offer_clips(project, 1)[0]


def dataset(project):
    return [caption.text for clip in read_corpus(project).clips for caption in clip.captions]


def order(project):
    return [each.caption.text for each in queue(project, state=Caption.State.UNREVIEWED)]


def test_most_doubtful_come_first(project, raters, evaluator, client):
    want_raters(project, 4)
    _, second = offer_clips(project, 2)
    write(raters[0], "A dog barks.")
    write(raters[1], "The dog is barking.")
    write(raters[2], "Rain on a roof.")
    write(raters[3], "Dogs bark.", seconds=2)
    write(raters[0], "An engine idles.")
    assert order(project)[:3] == ["Dogs bark.", "Rain on a roof.", "A dog barks."]
    flag_clip(actor=evaluator, clip=second, reason="silent")
    shown = client.get("/p/ward/review/").context["entries"]
    assert [entry.concerns for entry, _ in shown] == [
        ["Too fast"], ["Unlike the other captions"], ["Clip is flagged"], [], [],
    ]  # fmt: skip


def test_a_warning_counts_until_it_is_corrected(project, raters):
    offer_clips(project, 2)
    write(raters[0], "A dog barks.")
    warned = write(raters[0], "一只狗在叫。")
    assert order(project)[0] == "一只狗在叫。"
    submit(warned.annotation.assignment, "A cat purrs.")
    assert order(project) == ["A dog barks.", "A cat purrs."]


def test_rejecting_frees_the_slot_for_another_rater(project, clip, admin, raters):
    want_raters(project, 1)
    caption = write(raters[0], "asdf")
    assert next_assignment(actor=raters[1]) is None
    decide(actor=admin, caption=caption, decision="reject")
    assert next_assignment(actor=raters[0]) is None
    assert write(raters[1]).assessment.similarity is None  # What was rejected is no witness.
    assert dataset(project) == ["A dog barks."]
    assert_assessments_are_fresh(project)


def test_a_rejection_can_be_taken_back(project, clip, admin, raters):
    caption = write(raters[0])
    decide(actor=admin, caption=caption, decision="reject")
    assert open_slots(project) == [3]
    decide(actor=admin, caption=caption, decision="accept")
    assert (open_slots(project), dataset(project)) == ([2], ["A dog barks."])


def test_a_returned_caption_keeps_its_slot_and_comes_back(project, clip, admin, raters):
    caption = write(raters[0], "Dog.")
    with pytest.raises(InputError, match="Write a comment"):
        decide(actor=admin, caption=caption, decision="return", comment=" ")
    decide(actor=admin, caption=caption, decision="return", comment="A whole sentence, please.")
    assert (open_slots(project), dataset(project), order(project)) == ([2], [], [])
    submit(caption.annotation.assignment, "A dog barks.")
    assert dataset(project) == order(project) == ["A dog barks."]
    assert_assessments_are_fresh(project)


def test_surplus_is_taken_in_and_then_holds_a_slot(project, clip, admin, raters):
    want_raters(project, 1)
    late = next_assignment(actor=raters[0])
    skip_assignment(actor=raters[0], assignment=late)
    first, surplus = write(raters[1], "First."), submit(late, "Late.").caption
    assert dataset(project) == ["First."]
    decide(actor=admin, caption=surplus, decision="take_in")
    assert dataset(project) == ["First.", "Late."]
    decide(actor=admin, caption=first, decision="reject")
    assert open_slots(project) == [0]


def test_an_imported_caption_can_be_rejected_but_not_sent_back(project, clip, admin):
    caption = make_caption(clip, "From a file.")
    set_rules(project, count_imported=True)
    with pytest.raises(InputError, match="No rater will come back"):
        decide(actor=admin, caption=caption, decision="return", comment="Why?")
    decide(actor=admin, caption=caption, decision="accept")
    assert open_slots(project) == [2]
    decide(actor=admin, caption=caption, decision="reject")
    assert open_slots(project) == [3]


def test_editing_keeps_what_the_rater_typed(project, clip, raters, client):
    caption = write(raters[0], "A dgo\nbarks.")
    url = f"/p/ward/review/{caption.pk}/edit/"
    typed = {"text": "A dog barks.", "answer-sounds": "woof", "version": 1}
    assert "at least one word" in client.post(url, typed | {"text": "…"}).text
    client.post(url, typed)
    caption.refresh_from_db()
    assert (caption.state, caption.answers["sounds"]) == ("accepted", "woof")
    assert [revision.text for revision in caption.revisions.all()] == ["A dgo\nbarks."]
    assert "A dgo" in client.get(f"/p/ward/clips/{clip.pk}/").text
    assert_assessments_are_fresh(project)


def test_a_wording_that_the_admin_has_not_seen_is_not_accepted(project, clip, raters, client):
    changed, same = write(raters[0]), write(raters[1])
    submit(changed.annotation.assignment, "Something else.")
    body = {"decision": "accept", "revision": 0}
    response = client.post(f"/p/ward/review/{changed.pk}/", body, follow=True)
    assert "changed while you were reading" in said(response)
    form = client.post(f"/p/ward/review/{changed.pk}/edit/", {"text": "Mine.", "version": 1})
    assert all(text in form.text for text in ("Mine.", "Something else.", 'value="2"'))
    page = {"captions": [changed.pk, same.pk], "versions": [1, 1]}
    assert "Accepted 1 caption." in said(client.post("/p/ward/review/accept/", page, follow=True))
    assert order(project) == ["Something else."]


def test_the_way_back_stays_on_the_site(clip, raters, client):
    url = f"/p/ward/review/{write(raters[0]).pk}/"
    assert (
        client.post(url, {"decision": "accept", "next": "//other.test/"}).url == "/p/ward/review/"
    )
    assert client.post(url, {"decision": "reject", "next": "/p/ward/?a#b"}).url == "/p/ward/?a#b"


def test_reviewing_over_the_api(clip, raters, api, outsider):
    write(raters[0])
    (waiting,) = api("get", "review-queue/").json()["results"]
    url = f"captions/{waiting['caption']['id']}/"
    for refused in (
        {"decision": "accept", "text": "New."},
        {"decision": "edit", "answers": {"mood": "calm"}},
        {"decision": "take_in"},
    ):
        assert api("post", f"{url}review/", refused).status_code == 400
    assert api("post", f"{url}review/", {"decision": "edit", "text": "New."}).status_code == 201
    caption = api("get", url).json()
    assert (caption["text"], caption["revisions"][0]["text"]) == ("New.", "A dog barks.")
    assert [each["decision"] for each in api("get", "reviews/").json()["results"]] == ["edit"]
    theirs = make_caption(offer_clips(outsider.project, 1)[0], "Theirs.")
    assert api("post", f"captions/{theirs.pk}/review/", {"decision": "reject"}).status_code == 404


@pytest.mark.parametrize(
    ("reason", "ruling", "state", "slots"),
    [
        ("silent", "dismiss", "active", 3),
        ("broken", "exclude", "excluded", 0),
        ("broken", "withhold", "private", 0),
        ("private", "withhold", "private", 0),
        ("private", "dismiss", "active", 3),
    ],
)
def test_rulings_on_flags(project, clip, rater, client, api, reason, ruling, state, slots):
    flag_clip(actor=rater, clip=clip, reason=reason, note="<i>A name</i>")
    assert "&lt;i&gt;A name" in client.get("/p/ward/review/flags/").text
    body = {"ruling": ruling, "was_private": reason == "private"}
    client.post(f"/p/ward/review/flags/{clip.pk}/", body)
    clip.refresh_from_db()
    assert (clip.state, open_slots(project)) == (state, [slots])
    assert api("get", "open-flags/").json()["count"] == 0


def test_a_private_clip_is_not_let_out_by_accident(clip, rater, api):
    flag_clip(actor=rater, clip=clip, reason="private")
    for body in ({"ruling": "dismiss"}, {"ruling": "exclude", "was_private": True}):
        assert api("post", f"clips/{clip.pk}/ruling/", body).status_code == 400
    assert client_of(rater).get(f"/api/v1/projects/ward/clips/{clip.pk}/audio/").status_code == 404
