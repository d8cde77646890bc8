import pytest

from annotation.privacy import make_private
from earmark.errors import InputError
from evaluation.models import PracticeAnswer, Rating, Sheet
from evaluation.practice.actions import add_practice_sheet, set_expected_answer
from evaluation.studies.kinds.scale import SCALE_PRESETS
from evaluation.studies.lifecycle import close_study, reopen_study
from evaluation.studies.progress import tally
from evaluation.studies.sheets import next_sheet
from tests.evaluation.practice.practising import CAPTIONS, RIGHT, WRONG, make_practice
from tests.evaluation.studies.judging import make_study, make_systems, submit, work_through
from tests.factories import api_of, client_of, make_clip

API = "/api/v1/projects/ward/"
JSON = "application/json"
DESCRIBED = {
    "scale": "1 (",
    "pairs": "The worse one",
    "errors": "Wrong: large dog\nMissing: tone",
}


@pytest.fixture
def systems(admin):
    return make_systems(admin, clips=2)


@pytest.fixture
def study(admin, systems):
    return make_study(admin, systems)


def next_practice(api, study):
    return api.get(f"{API}studies/{study.pk}/practice/next/")


@pytest.mark.parametrize("kind", RIGHT)
def test_practice_comes_first_gives_feedback_and_never_counts(admin, evaluator, systems, kind):
    study, api = make_study(admin, systems, kind=kind), api_of(evaluator)
    make_practice(admin, study)
    make_practice(admin, study)
    for done, (answers, agrees) in enumerate([(WRONG, False), (RIGHT, True)]):
        assert api.post(f"{API}sheets/").json()["page"] == f"/p/ward/judge/practice/{study.pk}/"
        response = next_practice(api, study)
        sheet = response.json()
        assert (sheet["done"], sheet["count"]) == (done, 2)
        assert "scores" not in sheet
        assert "There is no" not in response.text
        feedback = api.put(sheet["ratings_url"], {"scores": answers[kind]}, JSON).json()
        assert (feedback["agrees"], feedback["explanation"]) == (agrees, "There is no <b>dog</b>.")
        assert feedback["captions"][1]["expected"].startswith(DESCRIBED[kind])
    assert next_practice(api, study).status_code == 204
    assert (Sheet.objects.count(), Rating.objects.count(), tally(study).done) == (0, 0, 0)
    assert api.post(f"{API}sheets/").json()["workload"]["done"] == 0
    listed = client_of(admin).get(f"/p/ward/studies/{study.pk}/practice/").text
    assert "0 of 1." in listed
    assert "There is no &lt;b&gt;dog" in listed


def test_the_first_answer_stands_and_a_bad_one_gets_no_feedback(admin, evaluator, study):
    url, api = f"{API}practice/{make_practice(admin, study).pk}/ratings/", api_of(evaluator)
    assert api.put(url, {"scores": {"1": 9, "2": 1}}, JSON).status_code == 400
    for answers in (WRONG, RIGHT):
        assert not api.put(url, {"scores": answers["scale"]}, JSON).json()["agrees"]
    assert PracticeAnswer.objects.get().scores == WRONG["scale"]


def test_feedback_names_each_criterion_in_the_readers_language(admin, evaluator, systems):
    criteria = next(each.criteria for each in SCALE_PRESETS.values() if len(each.criteria) == 3)
    study = make_study(admin, systems, criteria=criteria)
    sheet = add_practice_sheet(
        actor=admin,
        study=study,
        clip=make_clip(admin.project),
        captions=["a hum"],
        explanation={"zh": "对。"},
    )
    scores = {"1": {each["key"]: 2 for each in criteria}}
    set_expected_answer(actor=admin, sheet=sheet, scores=scores)
    url = f"{API}practice/{sheet.pk}/ratings/"
    feedback = (
        api_of(evaluator)
        .put(url, {"scores": scores}, JSON, headers={"Accept-Language": "zh-hans"})
        .json()
    )
    names = [line.partition(":")[0] for line in feedback["captions"][0]["expected"].splitlines()]
    assert names == [each["name"]["zh"] for each in criteria]


def test_unanswered_private_and_flagged_sheets_hold_no_one_up(admin, evaluator, study):
    clip, api = make_clip(admin.project), api_of(evaluator)
    add_practice_sheet(actor=admin, study=study, clip=clip, captions=CAPTIONS, explanation={})
    private, broken = make_practice(admin, study), make_practice(admin, study)
    make_private(private.clip)
    sheet = next_practice(api, study).json()
    assert (sheet["id"], sheet["count"]) == (broken.pk, 1)
    api.post(sheet["skip_url"], {"flag": "broken"}, JSON)
    assert broken.clip.flags.get().reason == "broken"
    assert len(work_through(evaluator)) == 2


def test_a_sheet_that_is_added_later_interrupts_no_one(admin, evaluator, study):
    submit(next_sheet(actor=evaluator))
    make_practice(admin, study)
    assert len(work_through(evaluator)) == 1


def test_a_sound_of_the_study_cannot_be_practised_on(admin, study):
    judged = study.clips.first().clip
    for clip in (judged, make_clip(admin.project, content_hash=judged.content_hash)):
        with pytest.raises(InputError, match="cannot be used"):
            make_practice(admin, study, clip)


@pytest.mark.parametrize(
    ("design", "captions", "message"),
    [
        ({"kind": "pairs"}, ["a", "b", "c"], "has 2 captions"),
        ({"each_score_once": True}, ["a", "b"], "has 4 captions"),
        ({}, [" "], "from 1 to 10"),
        ({}, ["a" * 1001], "up to 1000 characters"),
    ],
)
def test_captions_must_fit_the_study(admin, systems, design, captions, message):
    study, clip = make_study(admin, systems, **design), make_clip(admin.project)
    with pytest.raises(InputError, match=message):
        add_practice_sheet(actor=admin, study=study, clip=clip, captions=captions, explanation={})


def test_a_script_adds_answers_explains_and_deletes(admin, study):
    api, body = api_of(admin), {"clip": make_clip(admin.project).pk, "captions": CAPTIONS}
    made = api.post(f"{API}studies/{study.pk}/practice/", body, JSON).json()
    url = f"{API}practice/{made['id']}/"
    version = api.get(f"{url}expected/").json()["version"]
    statuses = [
        api.put(
            f"{url}expected/", {"scores": answers["scale"], "version": version}, JSON
        ).status_code
        for answers in (RIGHT, RIGHT, WRONG)
    ]
    assert statuses == [200, 200, 409]
    changed = api.patch(url, {"explanation": {"en": "No dog."}}, JSON).json()
    assert (changed["expected"], changed["explanation"]) == (RIGHT["scale"], {"en": "No dog."})
    api.delete(url)
    assert not study.practice_sheets.exists()


def test_no_clip_is_practised_on_while_an_open_study_judges_it(admin, evaluator, systems):
    other, study = make_study(admin, systems), make_study(admin, systems, clips=1)
    clip = other.clips.exclude(clip=study.clips.get().clip).get().clip
    with pytest.raises(InputError, match="another open one"):
        make_practice(admin, study, clip)

    close_study(actor=admin, study=other)
    make_practice(admin, study, clip)
    assert not make_study(admin, systems).clips.filter(clip=clip).exists()
    assert next_practice(api_of(evaluator), study).status_code == 200

    reopen_study(actor=admin, study=other)
    assert next_practice(api_of(evaluator), study).status_code == 204
    assert (
        "while an open study" in client_of(admin).get(f"{study.get_absolute_url()}practice/").text
    )


def test_a_closed_study_offers_no_practice(admin, evaluator, study):
    make_practice(admin, study)
    api = api_of(evaluator)
    sheet = next_practice(api, study).json()
    close_study(actor=admin, study=study)
    assert next_practice(api, study).status_code == 204
    assert api.post(sheet["skip_url"], {"flag": "private"}, JSON).status_code == 404


def test_a_caption_that_began_as_a_decoy_is_not_suggested(admin, study):
    clip = make_clip(admin.project, captions=["A tone hums.", "A dog barks twice."])
    clip.captions.filter(text__contains="dog").update(state="decoy")
    page = client_of(admin).get(f"/p/ward/studies/{study.pk}/practice/new/?id={clip.pk}").text
    assert "A tone hums." in page
    assert "barks twice" not in page
