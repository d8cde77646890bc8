"""Studies of timed captions: what a sheet shows and hides, and what is exported."""

import csv
import io
import json

import pytest
from click.testing import CliRunner
from django.utils.timezone import now
from playwright.sync_api import expect

from earmark.errors import InputError
from evaluation.models import Item, Sheet
from evaluation.practice import actions as practice
from evaluation.studies.kinds.errors import Errors
from evaluation.studies.records import Submissions, ratings_csv
from evaluation.studies.sheets import next_sheet
from evaluation.studies.shown_events import as_typed, blinded, shared_step
from evaluation.studies.shown_text import blinding_methods, look_identical, shown_timelines
from projects.models import Clip
from tests.evaluation.studies.judging import make_evaluators, make_study, submit, work_through
from tests.evaluation.studies.test_judge_page import arrive, press, stored_scores
from tests.evaluation.studies.test_kind_pages import PHONE, assert_fits_a_phone, wait_until_stored
from tests.evaluation.timelines import (
    as_a_model_writes,
    event,
    heard,
    make_timed_clips,
    make_timed_system,
)
from tests.factories import api_of
from webapp.cli import main


@pytest.fixture
def systems(project, admin):
    make_timed_clips(project, 3, people=1)
    return [make_timed_system(admin, "model", lambda n: as_a_model_writes(heard(n)))]


@pytest.fixture
def wordier(admin, systems):
    """A system that differs from the references, so that a pair is no tie."""

    def events_of(n):
        second, first = heard(n)
        return [event(f"Loudly {second['caption']}", *second["spans"]), first]

    return [make_timed_system(admin, "wordier", lambda n: as_a_model_writes(events_of(n)))]


def test_a_pair_that_looks_the_same_is_a_tie(admin, systems, wordier):
    def is_tie(system):
        study = make_study(admin, system, kind="pairs")
        return look_identical(study, *study.clips.first().items.all())

    assert (is_tie(systems), is_tie(wordier)) == (True, False)


@pytest.mark.parametrize("kind", ["scale", "errors"])
def test_a_model_and_a_person_who_heard_the_same_look_the_same(admin, evaluator, systems, kind):
    study = make_study(admin, systems, clips=3, kind=kind)
    admin.project.clips.exclude(name="0.wav").update(state=Clip.State.EXCLUDED)
    answer = api_of(evaluator).post("/api/v1/projects/ward/sheets/")
    first, second = ({**each, "id": ""} for each in answer.json()["captions"])
    assert first == second
    assert first["events"] == [event("a dog barks", (0, 1), (5, 6)), event("a bell rings", (3, 5))]
    assert first["text"] == "a dog barks\na bell rings"
    assert "only people" not in answer.text.lower()
    assert "rounded to 1 s" in " ".join(blinding_methods(study))


def test_times_are_only_as_coarse_as_the_coarsest_source():
    def source(*times):
        return [([event("a", (0, time), (time, 9.87))], 9.87) for time in times]

    people = source(1.234, 2.871, 3, 7.019)
    assert shared_step([people, source(1.25, 2.4)]) == 0.1
    assert shared_step([people, source(1.5, 2, 4.5)]) == 0.5
    assert shared_step([people, source(1, 2, 5), []]) == 1


def test_rounding_loses_no_span_and_keeps_all_within_the_clip():
    events = [event("a", (2.1, 2.2)), event("b", (10.2, 11)), event("c", (0, 10.3))]
    assert blinded(events, 1, 10.3) == [
        event("c", (0, 10.3)),
        event("a", (2, 3)),
        event("b", (9, 10.3)),
    ]


def test_a_decoy_is_fitted_to_the_clip_that_it_is_shown_with(admin, evaluator, systems):
    make_study(admin, systems)
    sheet = next_sheet(actor=evaluator)
    decoy = Item.objects.exclude(study_clip=sheet.study_clip).first()
    Clip.objects.filter(pk=decoy.study_clip.clip_id).update(duration=40)
    Item.objects.filter(pk=decoy.pk).update(text="rain", events=[event("rain", (19, 40))])
    sheet.order = [["x", decoy.pk]]
    assert shown_timelines(sheet) == {"x": [event("rain", (5, 10))]}


def test_beside_a_system_without_times_sentences_are_compared(admin, evaluator, systems):
    plain = make_timed_system(admin, "plain", lambda n: [])
    assert not make_study(admin, [*systems, plain]).is_timed
    assert not Item.objects.exclude(events=[]).exists()
    sheet = api_of(evaluator).post("/api/v1/projects/ward/sheets/").json()
    assert not any("events" in each for each in sheet["captions"])


@pytest.mark.parametrize("source", ["a person", "a generator", "a draft"])
def test_events_that_a_machine_wrote_are_not_called_human(admin, rater, systems, source):
    if source == "a generator":
        admin.project.captions.update(origin="translated")
    for n, clip in enumerate(admin.project.clips.order_by("pk")):
        draft = heard(n, shift=0 if source == "a draft" else 0.5)
        rater.assignments.create(clip=clip, draft_events=draft, state="skipped", expires_at=now())
    make_study(admin, systems)
    assert Item.objects.filter(system="human").exists() == (source == "a person")


def test_marks_in_two_events_are_two_hallucinations(admin, evaluator, systems):
    study = make_study(admin, systems, kind="errors", references_shown=0)
    submit(next_sheet(actor=evaluator), lambda *_: {"marked": [1, 2, 3], "missing": []})
    (answer,) = Submissions(study).answers()
    assert next(Errors().records(study, answer)).hallucinations == 2


@pytest.mark.parametrize("kind", ["scale", "pairs", "errors"])
def test_the_export_has_the_events_of_public_clips(admin, wordier, kind, tmp_path):
    study = make_study(admin, wordier, kind=kind, evaluators_per_clip=2)
    for each in make_evaluators(admin.project, 2):
        work_through(each)
    path = tmp_path / "ratings.csv"
    path.write_bytes(b"".join(ratings_csv(study)))
    result = CliRunner().invoke(main, ["agreement", str(path), "--json"])
    assert json.loads(result.stdout)["clips"] == 3

    admin.project.clips.filter(name="0.wav").update(state=Clip.State.PRIVATE)
    text = b"".join(ratings_csv(study)).decode("utf-8-sig")
    cells = {
        row["clip"]: row.get("events", row.get("events_a"))
        for row in csv.DictReader(io.StringIO(text))
    }
    assert json.loads(cells["1.wav"])[0]["spans"] == [[1, 2], [6, 7]]
    assert not cells.get("0.wav")
    assert "dog" not in text


def test_a_practice_sheet_is_typed_with_times(admin, systems):
    study = make_study(admin, systems, clips=2)
    given = {"actor": admin, "study": study, "explanation": {}}
    given["clip"] = practice.usable_clips(study).get()
    sheet = practice.add_practice_sheet(captions=[as_typed(heard(0))], **given)
    assert practice.shown_timelines(sheet) == {
        "1": [event("a dog barks", (0, 1), (5, 6)), event("a bell rings", (3, 5))]
    }
    with pytest.raises(InputError, match="Type each caption like this"):
        practice.add_practice_sheet(captions=["A dog barks."], **given)


@pytest.mark.slow
@pytest.mark.browser
@pytest.mark.parametrize(
    ("kind", "keys", "scores"),
    [
        ("scale", ["1", "4", "Enter"], [1, 4]),
        ("pairs", ["b"], ["worse", "better"]),
        ("errors", ["0", "0", "Enter"], [{"marked": [], "missing": []}] * 2),
    ],
)
def test_a_span_can_be_heard_and_the_sheet_answered(
    admin, evaluator, wordier, page_of, kind, keys, scores
):
    make_study(admin, wordier, kind=kind)
    page = page_of(evaluator, **PHONE)
    arrive(page)
    sheet, spans = Sheet.objects.earliest("id"), page.locator("#sheet .timeline-span")
    expect(spans).to_have_count(6)
    assert_fits_a_phone(page)
    spans.first.tap()
    end = shown_timelines(sheet)[sheet.order[0][0]][0]["spans"][0][1]
    position = page.locator("#sheet [data-piece=time]").last
    expect(position).to_have_text(f"0:{end:05.2f}")
    press(page, *keys)
    wait_until_stored(page)
    assert stored_scores(sheet) == scores
    expect(spans).to_have_count(6)
