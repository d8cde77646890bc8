import pytest

from annotation.models import Example, RatingRules
from earmark.errors import InputError
from tests.annotation.rating.working import offer_clips, open_slots
from tests.annotation.supervision.helping import write
from tests.factories import make_caption

CHECKS = {"min_words": 1, "max_words": 100}


def keys(project):
    return list(project.questions.values_list("key", flat=True))


def test_questions_are_added_reworded_moved_and_removed(project, client, raters):
    offer_clips(project, 1)
    caption = write(raters[0])
    client.post("/p/ward/setup/questions/new/", {"key": "Mood", "prompt_zh": " 气氛如何？"})
    mood, sounds = project.questions.get(key="mood"), project.questions.get(key="sounds")
    assert (mood.prompt, mood.hint) == ({"zh": "气氛如何？"}, {})
    client.post(f"/p/ward/setup/questions/{mood.pk}/", {"prompt_en": "Mood?", "hint_zh": "一个词"})
    mood.refresh_from_db()
    assert (mood.prompt, mood.hint) == ({"en": "Mood?"}, {"zh": "一个词"})
    client.post(f"/p/ward/setup/questions/{mood.pk}/move/", {"position": 2})
    client.post(f"/p/ward/setup/questions/{sounds.pk}/remove/")
    assert keys(project) == ["sources", "mood", "qualities", "location"]
    assert "barking" in client.get(f"/p/ward/clips/{caption.clip_id}/").text


@pytest.mark.parametrize(
    ("typed", "cause"),
    [
        ({"key": "SOUNDS", "prompt_en": "Again?"}, "already a question"),
        ({"key": "mood", "prompt_en": " "}, "at least one language"),
        ({"key": "mood", "prompt_en": "?" * 501}, "at most 500"),
    ],
)
def test_a_bad_question_comes_back_as_typed(project, client, typed, cause):
    page = client.post("/p/ward/setup/questions/new/", typed | {"hint_en": "Keep me"}).text
    assert cause in page
    assert "Keep me" in page
    assert len(keys(project)) == 4


def test_questions_over_the_api(project, api):
    assert api("post", "questions/", {"key": "mood", "prompt": {"en": "Mood?"}}).status_code == 201
    changed = api("patch", "questions/mood/", {"hint": {"zh": "一个词"}, "position": 0}).json()
    assert changed == {
        "key": "mood", "position": 0, "prompt": {"en": "Mood?"}, "hint": {"zh": "一个词"},
    }  # fmt: skip
    assert api("patch", "questions/mood/", {"prompt": {"EN\0": "?"}}).status_code == 400
    assert api("delete", "questions/sources/").status_code == 204
    listed = api("get", "questions/").json()["results"]
    assert [each["key"] for each in listed] == ["mood", "sounds", "qualities", "location"]


def test_saved_rules_reach_the_raters(project, client, raters):
    (clip,) = offer_clips(project, 1)
    make_caption(clip, "From a file.")
    typed = {"min_words": 4, "count_imported": "on", "guidelines_zh": "只写声音。"}
    client.post("/p/ward/setup/", CHECKS | typed)
    project.rules.refresh_from_db()
    assert (project.rules.guidelines, project.rules.consent) == ({"zh": "只写声音。"}, {})
    assert open_slots(project) == [2]
    with pytest.raises(InputError, match="4"):
        write(raters[0], "Too short.")


def test_saving_the_page_unchanged_does_not_ask_for_consent_again(project, client, api):
    consent = {"en": "One line.\nAnother."}
    api("patch", "rules/", {"consent": consent})
    client.post("/p/ward/setup/", CHECKS | {"consent_en": "One line.\r\nAnother."})
    assert RatingRules.objects.get(project=project).consent == consent


@pytest.mark.parametrize("limits", [{"min_words": 0}, {"min_words": 101}, {"max_words": 1001}])
def test_impossible_lengths_are_refused_and_nothing_is_lost(client, api, limits):
    page = client.post("/p/ward/setup/", CHECKS | limits | {"guidelines_en": "Keep me"}).text
    assert "The fewest words must be" in page
    assert "Keep me" in page
    assert api("patch", "rules/", limits).status_code == 400
    assert api("get", "rules/").json()["guidelines"] == {}


def test_examples_are_described_and_removed(project, client):
    kept, removed, unseen = (
        Example.objects.create(clip=clip, text={"en": "Old."}) for clip in offer_clips(project, 3)
    )
    typed = {"shown": [kept.pk, removed.pk], "remove": removed.pk}
    client.post("/p/ward/setup/", CHECKS | typed | {f"example-{kept.pk}-text_en": "A dog."})
    assert list(Example.objects.values_list("pk", "text")) == [
        (kept.pk, {"en": "A dog."}), (unseen.pk, {"en": "Old."}),
    ]  # fmt: skip
