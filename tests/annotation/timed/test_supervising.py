"""Events in review, qualification, search and translation."""

import json

import pytest

from annotation.corpus_queries import read_corpus
from annotation.models import Caption, RatingRules
from annotation.supervision.review import decide
from annotation.supervision.search import find_clips
from annotation.translation.pairs import correct_translation
from earmark.errors import InputError
from projects.models import Clip
from tests.annotation.timed.rating import EVENTS, make_timed_clip, take
from tests.annotation.translation.conftest import openai, translate  # noqa: F401
from tests.factories import api_of, client_of, make_caption, make_member

MOVED = [{"caption": "A puppy yelps", "spans": [[1.0, 2.0]]}]


def test_a_reviewer_corrects_events_and_a_late_retry_does_not_undo_it(clip, admin, rater):
    _, put = take(rater)
    put(events=EVENTS)
    caption = Caption.objects.get()
    url = f"/api/v1/projects/ward/captions/{caption.pk}/"

    def review(**body):
        return api_of(admin).post(url + "review/", json.dumps(body), "application/json")

    assert review(decision="accept", events=MOVED).status_code == 400
    assert "outside" in review(decision="edit", events=[MOVED[0] | {"spans": [[1, 20]]}]).text
    assert review(decision="edit", events=MOVED).status_code == 201
    assert put(events=EVENTS).json()["events"] == MOVED
    assert api_of(admin).get(url).json()["revisions"][0]["events"] == EVENTS


def test_the_edit_page_takes_events_and_needs_no_text_where_there_was_none(clip, admin):
    caption = make_caption(clip, "", events=EVENTS)
    client, url = client_of(admin), f"/p/ward/review/{caption.pk}/edit/"
    assert "could not be read" in client.post(url, {"events": "[1]"}, follow=True).text
    assert "at least one word" in client.post(url, {"events": "[]"}).text
    assert client.post(url, {"events": json.dumps(MOVED)}).status_code == 302
    assert Caption.objects.get().events == MOVED

    Clip.objects.update(audio="")
    client.post(url, {"event-0": "A fox"})
    assert Caption.objects.get().events == [MOVED[0] | {"caption": "A fox"}]


def test_qualification_shows_how_a_candidates_times_agree(project, admin, rater):
    RatingRules.objects.update(require_qualification=True)
    make_caption(make_timed_clip(project, state=Clip.State.PRACTICE), "", events=MOVED)
    take(rater)[1](events=[{"caption": "A dog", "spans": [[1.0, 3.0]]}])
    page = client_of(admin).get(f"/p/ward/setup/qualification/{rater.pk}/").text
    assert "Agreement on times 0.50" in page and "A puppy yelps" in page


def test_search_finds_the_words_of_todays_events(project, clip, admin):
    caption = make_caption(clip, "Outdoors", events=EVENTS)
    assert "<mark>dog</mark>" in client_of(admin).get("/p/ward/clips/?q=DOG").text
    decide(actor=admin, caption=caption, decision="edit", events=MOVED)
    assert (find_clips(project, q="dog").count(), find_clips(project, q="puppy").count()) == (0, 1)


def german_events(project):
    return [c.events for clip in read_corpus(project).clips for c in clip.timelines_in("de")]


def test_a_translation_has_the_events_of_its_original(project, clip, admin, openai, translate):  # noqa: F811
    caption = make_caption(clip, "", events=EVENTS, member=make_member(project, "rater"))
    translate()
    assert german_events(project) == [[e | {"caption": e["caption"].upper()} for e in EVENTS]]

    caption.revise(text="", answers={}, events=[EVENTS[0] | {"spans": [[5.0, 6.0]]}], by=None)
    assert german_events(project) == []
    translate()
    assert german_events(project) == [[{"caption": "A DOG BARKS", "spans": [[5.0, 6.0]]}]]
    assert openai.billed == ["A dog barks", "Rain falls"]

    url = f"/p/ward/translations/de/{caption.pk}/"
    assert client_of(admin).post(url, {"event-0": "Ein Hund bellt"}).status_code == 302
    assert german_events(project) == [[{"caption": "Ein Hund bellt", "spans": [[5.0, 6.0]]}]]
    with pytest.raises(InputError, match="same spans"):
        correct_translation(
            actor=admin, original=caption, language="de", text="", answers={}, events=MOVED
        )
