import pytest

from annotation.models import Example
from annotation.supervision import clip_changes
from captioning.snapshots.freezing import take_snapshot
from projects.models import Clip
from tests.annotation.rating.working import offer_clips, open_slots
from tests.annotation.supervision.helping import said, write
from tests.factories import make_clip


@pytest.fixture
def act(client):
    def post(change, clips=(), query="", **more):
        body = {"change": change, "clips": [clip.pk for clip in clips], **more}
        return client.post(f"/p/ward/clips/change/{query}", body, follow=True)

    return post


def column(project, name):
    return list(project.clips.order_by("id").values_list(name, flat=True))


def test_scene_and_split_reuse_a_name_in_another_case(project, act):
    a, b, _ = offer_clips(project, 3)
    for change in ("scene", "split"):
        act(change, [a], value=" Ward  7 ")
        act(change, [b], value="ward 7")
    assert column(project, "scene__name") == ["Ward 7", "Ward 7", None]
    assert column(project, "split") == ["Ward 7", "Ward 7", ""]
    act("split", [a], value="")
    assert column(project, "split_is_given") == [False, True, False]
    assert "at most 100 characters" in said(act("split", [a], value="x" * 101))


def test_all_matches_are_changed_even_as_they_leave_the_search(project, act, monkeypatch):
    monkeypatch.setattr(clip_changes, "BATCH", 2)
    offer_clips(project, 5, split="dev")
    offer_clips(project, 1, split="train")
    response = act("exclude", query="?state=active&split=dev", everything="on")
    assert "Changed 5 clips." in said(response)
    assert open_slots(project) == [0, 0, 0, 0, 0, 3]
    act("use", everything="on")
    assert open_slots(project) == [3] * 6


@pytest.mark.parametrize("change", ["use", "exclude", "practice", "example"])
def test_a_private_clip_stays_private(project, act, change):
    clips = offer_clips(project, 1, state=Clip.State.PRIVATE)
    assert "1 clip was left as it is" in said(act(change, clips))
    assert column(project, "state") == ["private"]
    assert not Example.objects.exists()


def test_examples_are_limited(project, act):
    clips = offer_clips(project, 21)
    assert "at most 20 examples" in said(act("example", clips))
    assert not Example.objects.exists()
    act("example", clips[:2])
    act("example", clips[1:3])
    assert Example.shown_in(project).count() == 3


def test_deleting_asks_first_and_forgets_the_words(
    project, act, raters, django_capture_on_commit_callbacks
):
    gone, _ = offer_clips(project, 2)
    write(raters[0], "A secret bark.")
    write(raters[0], "A bark.")
    assert ("captions", 1) in act("delete", [gone]).context["losses"]
    assert project.clips.count() == 2
    with django_capture_on_commit_callbacks(execute=True):
        act("delete", [gone], confirm="")
    assert project.clips.count() == project.assessments.count() == 1
    assert set(raters[0].words.values_list("word", flat=True)) == {"a", "bark"}


def test_deleting_is_refused_with_the_reason(project, admin, act, api, monkeypatch):
    clip = make_clip(project, media=False, captions=["A dog barks."])
    take_snapshot(actor=admin)
    assert "cannot be deleted" in said(act("delete", [clip], confirm=""))
    assert api("delete", f"clips/{clip.pk}/").status_code == 400
    monkeypatch.setattr(clip_changes, "MAX_DELETED", 1)
    assert "At most 1 clips" in said(act("delete", offer_clips(project, 2)))
    assert project.clips.count() == 3


def test_another_projects_clips_are_out_of_reach(project, outsider, act, api):
    (theirs,), (ours,) = offer_clips(outsider.project, 1), offer_clips(project, 1)
    assert "Tick some clips first." in said(act("exclude", [theirs]))
    body = {"clips": [ours.pk, theirs.pk], "change": "exclude"}
    assert api("post", "clip-changes/", body).status_code == 400
    assert api("delete", f"clips/{theirs.pk}/").status_code == 404
    assert api("post", "clip-changes/", body | {"clips": [ours.pk]}).json() == {"changed": 1}
    assert column(outsider.project, "state") == ["active"]
