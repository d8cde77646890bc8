"""Each kind of study, from its sheets to its report and its export."""

import json
from collections import Counter

import pytest
from click.testing import CliRunner

from earmark.errors import InputError
from evaluation.models import Sheet
from evaluation.studies.jobs import start_analysis
from evaluation.studies.kinds.scale import SCALE_PRESETS
from evaluation.studies.records import Submissions
from evaluation.studies.report import study_section
from evaluation.studies.sheets import next_sheet, submit_sheet
from projects.models import Clip, Project
from tests.evaluation.studies.judging import (
    DESIGNS,
    careless,
    items_of,
    make_evaluators,
    make_study,
    make_systems,
    submit,
    work_through,
)
from tests.factories import api_of, client_of
from webapp.commands.agreement import command

STUDIES, SHEETS = "/api/v1/projects/ward/studies/", "/api/v1/projects/ward/sheets/"
HOSTILE = "=<script>50%"

every_design = pytest.mark.parametrize("design", DESIGNS.values(), ids=DESIGNS)


@pytest.mark.slow
@every_design
def test_checks_results_and_an_export_that_gives_the_same_numbers(
    admin, design, run_jobs, tmp_path
):
    Project.objects.update(is_generated=True)  # So that no metric needs a model.
    systems = make_systems(admin, 10, ["gru", HOSTILE])
    checks = {"check_decoys": True, "check_repeats": True, "stops_early": True}
    study = make_study(admin, systems, evaluators_per_clip=3, **checks, **design)
    lazy, *careful = make_evaluators(admin.project, 3)
    work_through(lazy, careless)
    for evaluator in careful:
        work_through(evaluator)
    run_jobs()

    analysis = api_of(admin).get(f"{STUDIES}{study.pk}/analysis/").json()
    marks = {name: each["marks"] for name, each in analysis["evaluators"].items()}
    assert {name for name in marks if "decoy" in marks[name]} == {lazy.pseudonym}
    assert all(marks[each.pseudonym] == [] for each in careful)
    assert all(each["checks"]["repeat"]["of"] for each in analysis["evaluators"].values())

    exported = tmp_path / "ratings.csv"
    exported.write_bytes(api_of(admin).get(f"{STUDIES}{study.pk}/ratings/").getvalue())
    printed = json.loads(CliRunner().invoke(command, [str(exported), "--json"]).stdout)
    assert (printed["kind"], printed["stopping"], printed["missing"]) == (study.kind, "final", 0)
    assert {key: printed[key] for key in analysis["all"]} == analysis["all"]
    assert printed["trusted"] == analysis["trusted"]

    client = client_of(admin)
    page = client.get(study.get_absolute_url()).text
    assert page.partition("<details")[0].count("<table") == 1
    assert "Metrics against listeners" in page and "without marked listeners" in page
    assert "=<script>" not in page and "rovisional" not in page
    study.refresh_from_db()
    for table in study_section(study)["tables"]:
        assert client.get(f"{study.get_absolute_url()}tables/{table.name}.tex").status_code == 200
    planner = client.get("/p/ward/studies/planner/", {"kind": study.kind, "pilot": study.pk})
    assert planner.context["seconds_per_sheet"] == 20


@pytest.mark.parametrize(
    ("design", "value", "cause"),
    [
        ("relevance", 11, "from 0 to 10"),
        ("relevance", True, "from 0 to 10"),
        ("quality", 3, "correctness, completeness, fluency"),
        ("quality", {"correctness": 1, "completeness": [1], "fluency": 1}, "from 1 to 5"),
        ("pairs", "better", "the other “worse”"),
        ("errors", {"marked": []}, "a list “missing”"),
        ("errors", {"marked": [99], "missing": []}, "a word's position"),
        ("errors", {"marked": [], "missing": ["\0"]}, "up to 20 sounds"),
    ],
)
def test_a_bad_answer_is_refused_with_its_cause(admin, evaluator, design, value, cause):
    make_study(admin, make_systems(admin, clips=1), **DESIGNS[design])
    sheet = next_sheet(actor=evaluator)
    with pytest.raises(InputError, match=cause):
        submit_sheet(actor=evaluator, sheet=sheet, scores=dict.fromkeys(items_of(sheet), value))


@pytest.mark.parametrize(
    ("body", "cause"),
    [
        ({"kind": "pairs", "references_shown": 0}, "two systems"),
        ({"kind": "errors", "preset": "quality"}, "has no scale"),
        ({"kind": "pairs", "each_score_once": True}, "with a scale"),
        ({"preset": "quality", "each_score_once": True}, "single criterion"),
        ({"stops_early": True, "references_shown": 0}, "To stop by itself"),
        ({"criteria": SCALE_PRESETS["relevance"].criteria * 2}, "a name of its own"),
        ({"criteria": SCALE_PRESETS["quality"].criteria * 2}, "no more than 5"),
    ],
)
def test_an_impossible_design_is_refused(admin, body, cause):
    body = {"name": "x", "systems": [make_systems(admin, clips=1)[0].pk]} | body
    answer = api_of(admin).post(STUDIES, body, "application/json")
    assert (answer.status_code, cause in answer.text) == (400, True)


def test_a_program_written_for_one_question_still_opens_a_study(admin, evaluator):
    wording = {"question": {"en": "True?"}, "scale": [{"en": "No"}, {"en": "Yes"}]}
    body = {"name": "x", "systems": [make_systems(admin, clips=1)[0].pk]} | wording
    assert wording.items() <= api_of(admin).post(STUDIES, body, "application/json").json().items()
    sheet = api_of(evaluator).post(SHEETS).json()
    assert (sheet["question"], sheet["scale"]) == ("True?", ["No", "Yes"])
    scores = {caption["id"]: "2" for caption in sheet["captions"]}
    api_of(evaluator).put(sheet["ratings_url"], {"scores": scores}, "application/json")
    assert [rating.score for rating in Sheet.objects.get().ratings.all()] == [2] * 4


def pairs_shown(sheets):
    return Counter(tuple(item.system for item in items_of(each).values()) for each in sheets)


def test_every_pair_comes_equally_often_and_on_both_sides(admin, evaluator):
    systems = make_systems(admin, 12, "ab")
    systems[0].captions.update(text="no tie with the other")
    make_study(admin, systems, kind="pairs")
    assert list(pairs_shown(work_through(evaluator)).values()) == [2] * 6


@pytest.mark.slow
def test_votes_go_to_the_pairs_that_are_unsettled(admin, run_jobs):
    systems = make_systems(admin, 15, "ab")
    systems[0].captions.update(text="no tie with the other")
    study = make_study(admin, systems, kind="pairs", evaluators_per_clip=10)
    panel, sheets = make_evaluators(admin.project, 10), []

    def only_references_win(sheet, item):
        is_tie = all(each.system != "human" for each in items_of(sheet).values())
        return "equal" if is_tie else "better" if item.system == "human" else "worse"

    for evaluator in panel * 11:
        sheets.append(next_sheet(actor=evaluator))
        submit(sheets[-1], only_references_win)
        if len(sheets) == 60:
            run_jobs()
    late = pairs_shown(sheets[60:])
    assert late["a", "b"] + late["b", "a"] > 28  # Of 50; 17 if they were drawn evenly.
    shown = pairs_shown(sheets)
    assert all(abs(count - shown[pair[::-1]]) <= 1 for pair, count in shown.items())
    assert not study.events.filter(type="stopped").exists()


def test_errors_offer_what_raters_heard_and_list_the_marked_captions(admin, evaluator, run_jobs):
    Project.objects.update(is_generated=True)
    systems = make_systems(admin, clips=1, answers={"sounds": "barking, 脚步声"})
    study = make_study(admin, systems, kind="errors", references_shown=0)
    api = api_of(evaluator)
    sheet = api.post(SHEETS).json()
    (caption,) = sheet["captions"]
    assert (caption["words"], sheet["sounds"]) == (
        ["some ", "dog ", "barks"],
        ["barking", "脚步声"],
    )
    value = {"marked": [2, 1], "missing": ["脚步声", "<b>Rain", " <b>rain "]}
    api.put(sheet["ratings_url"], {"scores": {caption["id"]: value}}, "application/json")
    (row,) = Submissions(study).rows()
    assert (row["hallucinations"], row["omissions"], row["marked_text"]) == (1, 2, "dog barks")

    start_analysis(actor=admin, study=study)
    run_jobs()
    page = client_of(admin).get(study.get_absolute_url()).text
    assert "<mark>dog<sup>1</sup></mark>" in page and "&lt;b&gt;Rain<sup>1" in page
    Clip.objects.update(state=Clip.State.PRIVATE)
    assert "<mark>" not in client_of(admin).get(study.get_absolute_url()).text


@pytest.mark.parametrize("kind", ["scale", "pairs", "errors"])
def test_the_planner_and_the_form_it_leads_to(admin, kind):
    client = client_of(admin)
    page = client.get("/p/ward/studies/planner/", {"kind": kind, "evaluators": 20}).text
    assert "You need" in page and f"new/?kind={kind}&amp;sample=" in page
    assert client.get("/p/ward/studies/new/", {"kind": kind}).context["kind"].name == kind
