from collections import Counter
from importlib import import_module

import pytest
from django.apps import apps

from annotation import drafts
from annotation.corpus_queries import read_corpus
from annotation.drafts import effects_of_drafts, set_condition
from annotation.models import Assignment, Caption, Draft
from annotation.rating.assigning import next_assignment
from annotation.supervision.review import decide, possible_decisions
from annotation.supervision.rules import change_rules
from captioning.drafts.actions import delete_drafts
from captioning.snapshots.freezing import take_snapshot
from earmark.errors import InputError
from projects.models import Clip
from tests.annotation.drafts.drafting import DRAFTS, draft_clips
from tests.annotation.rating.working import (
    ANSWERS,
    let_time_pass,
    make_raters,
    offer_clips,
    open_slots,
    rate,
    submit,
    want_raters,
)
from tests.factories import api_of, client_of

ASSIGNMENTS = "/api/v1/projects/ward/assignments/"


def put(api, assignment, **body):
    url = f"{ASSIGNMENTS}{assignment['id']}/annotation/"
    return api.put(url, body, content_type="application/json")


def test_a_draft_is_no_caption_until_someone_submits_it(project, admin, rater):
    draft_clips(admin, 1, blind_share=0)
    assert [clip.captions for clip in read_corpus(project).clips] == [[]]
    with pytest.raises(InputError, match="no captioned clips"):
        take_snapshot(actor=admin)

    api = api_of(rater)
    assignment = api.post(ASSIGNMENTS).json()
    assert assignment["draft"] == DRAFTS[0]
    assert put(api, assignment, caption="A dog barks once.").status_code == 201
    (caption,) = read_corpus(project).clips[0].captions
    assert (caption.text, caption.draft, caption.drafted_by, caption.origin) == (
        *("A dog barks once.", DRAFTS[0]),
        *("qwen", "rater"),
    )


def test_a_clip_without_a_draft_has_null(project, admin, rater):
    offer_clips(project, 1)
    draft_clips(admin, 1, blind_share=0)
    assert api_of(rater).post(ASSIGNMENTS).json()["draft"] is None


def test_no_answer_to_a_blind_rater_holds_the_draft(project, admin, rater):
    draft_clips(admin, 2, ["Zebras bray."], blind_share=1, use_decoys=True)
    api = api_of(rater)
    answers = [api.post(ASSIGNMENTS), api.post(f"{ASSIGNMENTS}desk/")]
    answers.append(put(api, first := answers[0].json(), caption="A dog barks."))
    paths = ["", "standing/", f"{first['id']}/", f"{first['id']}/annotation/"]
    answers += [api.get(ASSIGNMENTS + path) for path in paths]
    answers.append(client_of(rater).get("/p/ward/rate/"))
    assert [answer.status_code < 300 and b"Zebra" not in answer.content for answer in answers] == [
        True
    ] * 8
    assert project.captions.values_list("draft", "drafted_by").get() == ("", "")


def test_one_of_three_raters_is_blind_and_not_always_the_same_one(project, admin):
    draft_clips(admin, 12)
    for rater in make_raters(project, 3):
        for _ in range(12):
            rate(rater)
    blind = Assignment.objects.filter(condition="blind")
    assert Counter(blind.values_list("clip", flat=True)) == Counter(
        project.clips.values_list("pk", flat=True)
    )
    assert len(set(blind.values_list("member"))) == 3


@pytest.mark.parametrize("share", [0, 0.1, 1 / 3, 0.75, 1])
def test_every_slot_is_blind_as_often_as_asked(share):
    drafts = [Draft() for _ in range(2000)]
    for slot in range(4):
        blind = sum(draft.is_blind(slot, share) for draft in drafts)
        assert blind / len(drafts) == pytest.approx(share, abs=0.03 if 0 < share < 1 else 0)


def test_a_rater_who_has_seen_a_draft_never_counts_as_blind(project, admin):
    draft_clips(admin, 1, blind_share=0)
    rater, other = make_raters(project, 2)
    next_assignment(actor=rater)
    change_rules(actor=admin, blind_share=1)
    let_time_pass(hours=1)
    assert next_assignment(actor=other).condition == "blind"
    assert rate(rater).caption.drafted_by == "qwen"


def test_a_clip_that_is_open_gets_its_draft_when_asked_for_again(project, admin, rater):
    clips = offer_clips(project, 1)
    assert next_assignment(actor=rater).shown_draft == ""
    draft_clips(admin, clips, blind_share=0)
    next_assignment(actor=rater)
    assert rater.assignments.get().shown_draft == DRAFTS[0]


def test_a_caption_keeps_the_draft_that_was_shown(project, admin, rater):
    clips = draft_clips(admin, 2, blind_share=0)
    assignment = next_assignment(actor=rater)
    draft_clips(admin, clips, ["Something else."])
    delete_drafts(actor=admin)
    assert submit(assignment).caption.draft == DRAFTS[0]
    assert next_assignment(actor=rater).shown_draft == ""


def test_the_questions_can_be_switched_off(project, admin, rater):
    draft_clips(admin, 2, ask_questions=False)
    api = api_of(rater)
    assert api.get(f"{ASSIGNMENTS}standing/").json()["questions"]["items"] == []
    stored = put(api, api.post(ASSIGNMENTS).json(), caption="A dog barks.").json()
    assert (stored["answers"], stored["next_questions"]["items"]) == ({}, [])
    answered = put(api, api.post(ASSIGNMENTS).json(), caption="Rain.", answers=ANSWERS)
    assert answered.json()["answers"] == ANSWERS


@pytest.mark.parametrize(
    ("blind_share", "caption", "is_hasty"),
    [
        (0, DRAFTS[0], False),
        (0, "Seven other words were typed in here.", True),
        (1, DRAFTS[0], True),
    ],
)
def test_haste_counts_only_the_words_that_were_typed(admin, rater, blind_share, caption, is_hasty):
    draft_clips(admin, 1, blind_share=blind_share)
    assignment = next_assignment(actor=rater)
    let_time_pass(minutes=1)
    assignment.refresh_from_db()
    assert submit(assignment, caption, seconds=11).caption.assessment.is_hasty == is_hasty


def test_edits_are_counted_in_chinese_words(admin, rater):
    draft_clips(admin, 1, ["医生在说话，有脚步声。"], blind_share=0)
    assignment = next_assignment(actor=rater)
    assert submit(assignment, "医生在说话有脚步声").edited_share == 0
    assert submit(assignment, "护士在说话，有脚步声。").edited_share == pytest.approx(1 / 5)


@pytest.fixture
def decoy(project, admin, rater, monkeypatch):
    """An open assignment for the second clip, with the first one's draft."""
    monkeypatch.setattr(drafts, "DECOY_SHARE", 1)
    want_raters(project, 1)
    draft_clips(admin, 2, blind_share=0, use_decoys=True)
    rate(rater)
    return next_assignment(actor=rater)


@pytest.mark.parametrize("wordings", [[DRAFTS[0].upper()], ["Rain falls.", DRAFTS[0]]])
def test_an_unchanged_decoy_is_never_kept_and_marks_its_rater(project, admin, decoy, wordings):
    assert decoy.shown_draft == DRAFTS[0]
    for wording in wordings:
        caption = submit(decoy, wording).caption
    assert submit(decoy, wordings[-1]).caption.state == Caption.State.REJECTED
    assert open_slots(project) == [0, 1]
    assert not possible_decisions(caption)
    with pytest.raises(InputError, match="cannot be kept"):
        decide(actor=admin, caption=caption, decision="accept")
    page = client_of(admin).get("/p/ward/progress/")
    assert [concerns for _, concerns in page.context["raters"]] == [{"decoys"}]
    header, row = client_of(admin).get("/p/ward/progress/raters.csv").getvalue().splitlines()
    assert header.endswith(b"decoys,decoys_unchanged")
    assert row.endswith(b",1,1")


def test_an_edited_decoy_stays_outside_the_dataset(project, admin, decoy):
    for wording in ("A cat barks twice in a yard.", "Rain falls."):
        caption = submit(decoy, wording).caption
        assert (caption.state, possible_decisions(caption)) == (Caption.State.DECOY, set())
    assert [len(clip.captions) for clip in read_corpus(project).clips] == [1, 0]
    assert open_slots(project) == [0, 1]
    page = client_of(admin).get("/p/ward/progress/")
    assert [(work.decoys, concerns) for work, concerns in page.context["raters"]] == [
        ((1, 0), set())
    ]


def test_the_upgrade_sets_stored_decoys_aside(project, admin, decoy):
    caption = submit(decoy, "A cat barks twice in a yard.").caption
    project.captions.update(state=Caption.State.ACCEPTED)
    decoy.retake_slot()
    import_module("annotation.migrations.0009_decoys_and_skips").set_decoys_aside(apps, None)
    assert list(project.captions.filter(state=Caption.State.DECOY)) == [caption]
    assert open_slots(project) == [0, 1]


def test_a_draft_that_was_never_shown_is_not_recorded(project, admin, decoy):
    submit(decoy, "Rain falls.", saw_draft=False)
    caption = submit(decoy, "Rain falls hard.").caption
    assert (caption.draft, caption.drafted_by, caption.state) == ("", "", "unreviewed")
    assert api_of(decoy.member).get(f"{ASSIGNMENTS}{decoy.pk}/").json()["draft"] is None
    effects = effects_of_drafts(project)
    assert (effects.drafted, effects.blind) == (1, 0)


def test_deleted_drafts_reach_no_one_who_holds_their_clips(project, admin, rater):
    draft_clips(admin, 2, blind_share=0)
    api = api_of(rater)
    first = api.post(f"{ASSIGNMENTS}desk/").json()["open"]
    delete_drafts(actor=admin)
    assert api.post(ASSIGNMENTS).json() == first | {"draft": None}
    put(api, first, caption="A dog barks.")
    assert put(api, api.post(ASSIGNMENTS).json(), caption="Rain falls.").status_code == 201
    assert project.captions.latest("id").draft == ""


@pytest.mark.parametrize("hindrance", ["alike", "private", "blind"])
def test_some_drafts_make_no_decoy(project, admin, rater, monkeypatch, hindrance):
    monkeypatch.setattr(drafts, "DECOY_SHARE", 1)
    texts = [DRAFTS[0], "Dogs are barking." if hindrance == "alike" else DRAFTS[1]]
    first, _ = draft_clips(admin, 2, texts, blind_share=int(hindrance == "blind"), use_decoys=True)
    rate(rater)
    if hindrance == "private":
        Clip.objects.filter(pk=first.pk).update(state=Clip.State.PRIVATE)
    change_rules(actor=admin, blind_share=0)
    assert next_assignment(actor=rater).shown_draft == texts[1]


@pytest.mark.parametrize(("use_decoys", "expected"), [(False, range(1)), (True, range(10, 31))])
def test_one_draft_in_twenty_is_a_decoy_if_asked(admin, rater, use_decoys, expected):
    _, clip = draft_clips(admin, 2, blind_share=0, use_decoys=use_decoys)
    rate(rater)
    drawn = [set_condition(Assignment(clip=clip, slot=0), rater) for _ in range(400)]
    assert [each["condition"] for each in drawn].count("decoy") in expected
