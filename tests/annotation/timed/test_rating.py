"""Events in a timed project, from the rater's API to statistics and snapshots."""

import pytest
from django.urls import reverse

from annotation.dataset.selection import select
from annotation.models import Caption, Draft, RatingRules
from captioning.snapshots.freezing import take_snapshot
from earmark.errors import InputError
from projects.models import Member, Project
from projects.setup.actions import change_project
from tests.annotation.crowds.arriving import arrive, make_link
from tests.annotation.timed.rating import EVENTS, make_timed_clip, take
from tests.factories import client_of, make_caption, make_member


def test_events_are_stored_once_and_corrected_as_a_revision(project, clip, rater):
    _, put = take(rater)
    assert (put(events=EVENTS).status_code, put(events=EVENTS).status_code) == (201, 200)
    caption = Caption.objects.get()
    assert (caption.events, caption.version) == (EVENTS, 1)
    stats = select(project).describe().as_json()
    assert (stats["captions"], stats["events"], stats["spans"]) == (1, 2, 3)

    assert put(caption="Barking and rain").json()["events"] == EVENTS
    assert put(events=EVENTS[:1]).json()["events"] == EVENTS[:1]
    assert caption.revisions.last().events == EVENTS
    assert select(project).describe().as_json()["events"] == 1


def test_a_span_that_is_sent_twice_is_stored_once(clip, rater):
    answer = take(rater)[1](events=[{"caption": "A car", "spans": [[3, 4], [1, 2], [3, 4]]}])
    assert answer.json()["events"][0]["spans"] == [[1, 2], [3, 4]]


def test_a_bad_event_is_named_and_nothing_is_stored(clip, rater):
    _, put = take(rater)
    for text, spans, cause in [
        ("A car", [[2, 1]], "does not end after"),
        ("A car", [[2, 2]], "does not end after"),
        ("A car", [[2, 11.01]], "outside"),
        ("A car", [[-1, 1]], "outside"),
        ("A car", [[10.2, 10.8]], "outside"),
        ("A car", [[1, "inf"]], ""),
        ("A car", [["nan", 1]], ""),
        ("A car", [[1]], "at least 2"),
        ("A car", [], "Event 3 has no span"),
        (" … ", [[1, 2]], "Event 3 has no words"),
        ("a" * 1001, [[1, 2]], "1000 characters"),
        ("A car", [[n / 1000, 2] for n in range(1998)], "2000 spans"),
    ]:
        answer = put(events=[*EVENTS, {"caption": text, "spans": spans}])
        assert answer.status_code == 400
        assert cause in answer.text
    assert not Caption.objects.exists()


def test_a_project_that_is_not_timed_has_no_events(project, clip, rater):
    Project.objects.update(is_timed=False)
    assert "not timed" in take(rater)[1](events=EVENTS).text
    assert "events" not in select(Project.objects.get()).compute().as_json()


def test_a_project_with_events_stays_timed(project, clip):
    make_caption(clip, "", events=EVENTS)
    changed = Project.objects.get()
    changed.is_timed = False
    with pytest.raises(InputError, match="must stay timed"):
        change_project(actor=Member.operator(project), project=changed, scenes=[])


@pytest.mark.parametrize("blind_share", [0, 1])
def test_a_draft_of_events_reaches_only_a_rater_who_is_not_blind(project, clip, blind_share):
    RatingRules.objects.update(show_drafts=True, blind_share=blind_share)
    Draft.objects.create(project=project, clip=clip, events=EVENTS, drafted_by="model")
    assignment, put = take(make_member(project, "rater"))
    assert (assignment["draft"], assignment["draft_events"]) == (
        None,
        [] if blind_share else EVENTS,
    )
    put(events=EVENTS)
    caption = Caption.objects.get()
    assert caption.drafted_by == ("" if blind_share else "model")
    assert caption.annotation.edited_share == 0


def test_a_snapshot_freezes_events_and_its_digest_follows_them(project, clip):
    caption, actor = make_caption(clip, "", events=EVENTS), Member.operator(project)
    first = take_snapshot(actor=actor)
    caption.revise(text="", answers={}, events=EVENTS[:1], by=None)
    assert take_snapshot(actor=actor).digest != first.digest
    (frozen,) = first.corpus().clips
    assert (frozen.timelines_in("en")[0].events, frozen.captions_in("en")) == (EVENTS, [])


def test_a_crowd_participant_marks_events(project, clip):
    make_link(project)
    assert take(None, arrive()[0])[1](events=EVENTS).status_code == 201
    assert Caption.objects.get().events == EVENTS


def test_events_get_the_warnings_of_captions(clip, rater):
    answer = take(rater)[1](events=[{"caption": "A red car", "spans": [[1, 2]]}]).json()
    assert "red" in answer["warnings"][0]["message"]


def test_a_decoy_of_events_is_missed_whatever_the_clips_caption(project, rater, monkeypatch):
    monkeypatch.setattr("annotation.drafts.DECOY_SHARE", 1)
    RatingRules.objects.update(show_drafts=True, blind_share=0, use_decoys=True)
    for events in (EVENTS, [{"caption": "An engine idles", "spans": [[1.0, 2.0]]}]):
        clip = make_timed_clip(project)
        Draft.objects.create(project=project, clip=clip, events=events, drafted_by="model")
        assignment, put = take(rater)
        assert assignment["draft_events"] == EVENTS
        answer = put(events=EVENTS).json()
    assert answer["state"] == "rejected"


def test_the_statistics_page_counts_events_that_have_no_caption(clip, admin):
    make_caption(clip, "", events=EVENTS)
    assert (
        "Events: 2. Spans: 3."
        in client_of(admin).get(reverse("dataset:overview", args=["ward"])).text
    )
