import pytest

from annotation.rating.flags import flag_clip
from annotation.supervision.search import find_clips
from earmark.errors import InputError
from projects.models import Clip
from tests.factories import make_caption, make_clip


@pytest.fixture
def clips(project, rater, outsider):
    def clip(name, **fields):
        return make_clip(project, name, media=False, **fields)

    ward = project.scenes.create(name="病房")
    dog = clip("yard.wav", split="train", audio="a", content_hash="1", captions=["A DOG barks."])
    make_caption(dog, "一只狗在叫。", language="zh", answers={"sounds": "狗叫声，风声"})
    cafe = clip("Café.wav", split="dev", audio="a", content_hash="1", scene=ward)
    make_caption(cafe, "ÉCLAIRS fall;\n100% of\tthem.", member=rater, answers={"sounds": "thuds"})
    make_caption(cafe, "A dog sleeps.")
    clip("hush.wav", audio="a", content_hash="2", is_silent=True, state=Clip.State.EXCLUDED)
    clip("later.wav")
    flag_clip(actor=rater, clip=dog, reason="broken")
    make_clip(outsider.project, "theirs.wav", media=False, captions=["A dog barks."])


def found(project, **filters):
    return {clip.name.removesuffix(".wav") for clip in find_clips(project, **filters)}


@pytest.mark.parametrize(
    ("typed", "names"),
    [
        ("dog", {"yard", "Café"}),
        ("ｄｏｇ  Barks", {"yard"}),
        ("狗", {"yard"}),
        ("风声", {"yard"}),
        ("éclairs", {"Café"}),
        ("éclairs thuds", {"Café"}),
        ("éclairs sleeps", set()),  # They are in two different captions.
        ('"of them"', {"Café"}),
        ("“barks dog”", set()),
        ('"风声" | thuds', {"yard", "Café"}),
        ("sounds", set()),  # A question's key is not an answer.
        ("%", {"Café"}),
        ("_", set()),
        ("HUSH", {"hush"}),
        ('| " ', {"yard", "Café", "hush", "later"}),
    ],
)
def test_search(project, clips, typed, names):
    assert found(project, q=typed) == names


def test_filters(project, clips, rater):
    assert found(project, scene="病房") == found(project, rater=rater.pk) == {"Café"}
    assert found(project, split="train") == found(project, only="flagged") == {"yard"}
    assert found(project, state="excluded") == found(project, only="silent") == {"hush"}
    assert found(project, only="duplicate") == {"yard", "Café"}
    assert found(project, only="no_media") == {"later"}
    assert found(project, only="uncaptioned") == {"hush", "later"}
    assert found(project, q="dog", split="dev") == {"Café"}
    assert (
        found(project, q="dog", rater=rater.pk) == found(project, q="dog", language="zh") == set()
    )


def test_search_follows_a_revision(project):
    caption = make_caption(make_clip(project, "a.wav", media=False), "A dog barks.")
    caption.revise(text="A cat purrs.", answers={"sounds": "呼噜"}, by=None)
    assert found(project, q="dog") == set()
    assert found(project, q="cat 呼噜") == {"a"}


def test_too_many_words_are_refused(project):
    with pytest.raises(InputError, match="at most 40 words"):
        find_clips(project, q="a " * 41)


def test_page_marks_the_match_and_keeps_text_text(project, client):
    clip = make_clip(project, "<b>.wav", media=False, captions=["One.", "Two.", "Three."])
    make_caption(clip, "A <script> barks.", answers={"sounds": "yelps"})
    page = client.get("/p/ward/clips/", {"q": "<script> yelps", "scene": "", "rater": ""}).text
    assert "A <mark>&lt;script&gt;</mark> barks." in page
    assert "<mark>yelps</mark>" in page
    assert "<b>" not in page


@pytest.mark.parametrize("query", ["rater=x", f"rater={10**30}", "state=lost", "q=%00", "only=1"])
def test_a_bad_filter_is_named(client, api, query):
    for response in (client.get(f"/p/ward/clips/?{query}"), api("get", f"clips/?{query}")):
        assert response.status_code == 400
        assert f"“{query.partition('=')[0]}” is not valid" in response.text


def test_api_pages_clips_and_captions(clips, api):
    first = api("get", "clips/", {"q": "dog", "page_size": 1}).json()
    assert (first["count"], first["results"][0]["scene"]) == (2, None)
    (second,) = api("get", f"clips/?{first['next'].partition('?')[2]}").json()["results"]
    assert second["scene"] == "病房"
    captions = api("get", "captions/", {"clip": second["id"], "q": "dog"}).json()
    assert [caption["text"] for caption in captions["results"]] == ["A dog sleeps."]
