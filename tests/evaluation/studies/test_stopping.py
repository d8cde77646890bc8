import random

import pytest

from evaluation.models import Sheet
from evaluation.studies import analysing
from evaluation.studies.jobs import start_analysis
from evaluation.studies.lifecycle import close_study, reopen_study
from evaluation.studies.progress import analysis_is_stale, tally
from evaluation.studies.records import Submissions
from evaluation.studies.report import study_section
from evaluation.studies.sheets import next_sheet
from projects.models import Project
from tests.evaluation.studies.judging import make_evaluators, make_study, make_systems, submit
from tests.factories import api_of, client_of


@pytest.fixture(autouse=True)
def without_model_metrics(project):
    Project.objects.update(is_generated=True)


def one_sheet_each(evaluators, lead, rng):
    def judge(sheet, item):
        return rng.randint(1, 2) + lead * (item.system == "human")

    for evaluator in evaluators:
        submit(next_sheet(actor=evaluator), judge)


def section_of(study):
    study.refresh_from_db()
    return study_section(study)


@pytest.mark.slow
def test_a_clear_difference_stops_the_study_on_the_sheets_of_that_look(
    admin, run_jobs, monkeypatch
):
    study = make_study(admin, make_systems(admin, 30), evaluators_per_clip=10, stops_early=True)
    panel, rng = make_evaluators(admin.project, 10), random.Random(0)
    client, url = client_of(admin), study.get_absolute_url()
    one_sheet_each(panel * 2, 2, rng)
    start_analysis(actor=admin, study=study)  # Not a planned look, so it cannot stop the study.
    run_jobs()
    page = client.get(url).text
    assert "evidence is at 100%" in page and "At 30 of 300 sheets, it stops if" in page

    def analyse_while_a_sheet_arrives(*args, analyse=analysing.analyse_study, **options):
        monkeypatch.undo()
        one_sheet_each(panel[:1], 2, rng)
        return analyse(*args, **options)

    one_sheet_each(panel, 2, rng)
    held = next_sheet(actor=panel[1])
    monkeypatch.setattr(analysing, "analyse_study", analyse_while_a_sheet_arrives)
    run_jobs()
    section = section_of(study)
    assert section["verdict"].startswith("Listeners scored the references clearly above")
    assert "The rule stopped the study at 30 of 300 sheets." in section["methods"]
    assert "Haybittle" in section["methods"] and "closed early" not in section["methods"]
    assert section["groups"]["metrics"] and "stopped by itself" in client.get(url).text
    assert (tally(study).done, Submissions(study).stage) == (30, "interim")
    assert not analysis_is_stale(study) and next_sheet(actor=panel[1]) is None
    assert Sheet.objects.get(pk=held.pk).state == Sheet.State.EXPIRED

    submit(held)
    run_jobs()
    assert "2 sheets that came too late" in section_of(study)["methods"]

    reopen_study(actor=admin, study=study)
    run_jobs()
    assert tally(study).done == 32
    assert "reopened at 30 of 300 sheets, after its results" in section_of(study)["methods"]


@pytest.mark.slow
def test_without_a_difference_each_look_is_taken_once_and_the_study_goes_on(admin, run_jobs):
    study = make_study(admin, make_systems(admin, 10), evaluators_per_clip=5, stops_early=True)
    panel, rng = make_evaluators(admin.project, 5), random.Random(0)
    for _ in range(10):
        one_sheet_each(panel, 0, rng)
        run_jobs()
    events = list(study.events.values_list("type", "sheets"))
    assert events == [*(("look", sheets) for sheets in (30, 35, 40, 45)), ("analysed", 50)]
    assert "ran to its planned end" in section_of(study)["methods"]
    assert (study.closed_at, study.analysis["all"]["stopping"]) == (None, "final")


def test_an_unfinished_study_is_provisional_and_says_how_it_was_closed(admin, systems, run_jobs):
    study = make_study(admin, systems, evaluators_per_clip=1, references_shown=1)
    one_sheet_each(make_evaluators(admin.project, 1), 2, random.Random(0))
    assert start_analysis(actor=admin, study=study) == start_analysis(actor=admin, study=study)
    run_jobs()
    section = section_of(study)
    assert section["verdict"].startswith("Provisional result:")
    assert all("(provisional)" in table.title for table in section["tables"])
    for words in (
        "had 1 reference.",
        "1 listener took",
        "of 1 clip.",
        "is provisional, at 1 of",
    ):
        assert words in section["methods"]
    assert (
        api_of(admin)
        .get(f"/api/v1/projects/ward/studies/{study.pk}/analysis/")
        .json()["provisional"]
    )

    close_study(actor=admin, study=study)
    section = section_of(study)
    early = "The study was closed early, at 1 of 6 sheets, after its results had been analysed."
    assert early in section["cautions"] and early in section["methods"]
    assert "rovisional" not in section["verdict"]


def test_closing_and_reopening_before_any_look_is_no_departure(admin, systems, run_jobs):
    study = make_study(admin, systems, evaluators_per_clip=1)
    close_study(actor=admin, study=study)
    reopen_study(actor=admin, study=study)
    one_sheet_each(make_evaluators(admin.project, 1), 2, random.Random(0))
    close_study(actor=admin, study=study)
    run_jobs()
    assert section_of(study)["methods"].endswith("The study was closed early, at 1 of 6 sheets.")
    assert "reopened" not in section_of(study)["methods"]
