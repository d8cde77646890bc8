"""What keeps sheets and pages quick in a large study, checked on small ones without a clock."""

import re
from xml.etree import ElementTree

import pytest
from django.db import connection

from earmark import charts
from evaluation.models import Sheet
from evaluation.studies.jobs import start_analysis
from evaluation.studies.lifecycle import close_study
from evaluation.studies.progress import clips_left, count_clips_left, evaluators_short, workload
from evaluation.studies.sheets import next_sheet, skip_sheet
from tests.evaluation.studies.judging import make_evaluators, make_study, submit, work_through
from tests.factories import api_of, client_of, make_caption

API = "/api/v1/projects/ward/"


def test_the_count_of_clips_left_is_their_number_whatever_bars_them(admin, evaluator, systems):
    study = make_study(admin, systems, evaluators_per_clip=2)

    def left():
        assert count_clips_left(evaluator, study) == clips_left(evaluator, study).count()
        return workload(evaluator)["left"]

    def any_left():
        return clips_left(evaluator, study).first().clip

    submit(done := next_sheet(actor=evaluator))
    make_caption(done.study_clip.clip, "Barred twice", member=evaluator)
    assert left() == 5
    make_caption(any_left(), "Mine", member=evaluator)
    any_left().captions.first().revise(text="Better", answers={}, by=evaluator)
    admin.project.clips.filter(pk=any_left().pk).update(state="excluded")
    assert left() == 2
    skip_sheet(actor=evaluator, sheet=next_sheet(actor=evaluator))
    next_sheet(actor=evaluator)
    assert left() == 1  # The one that they hold.
    evaluator.sheets.held().release(Sheet.State.EXPIRED)
    assert left() == 1
    study.clips.update(open_slots=0)
    assert left() == 0


def test_with_just_enough_listeners_one_skip_leaves_a_study_short(admin, systems):
    study = make_study(admin, systems, evaluators_per_clip=2)
    first, second = make_evaluators(admin.project, 2)
    submit(next_sheet(actor=first))
    assert evaluators_short(study) == 0
    skip_sheet(actor=second, sheet=next_sheet(actor=second))
    assert evaluators_short(study) == 1


def test_clips_are_drawn_at_random_and_the_least_judged_first(admin, systems):
    orders = set()
    for _ in range(4):
        study = make_study(admin, systems)
        sheets = [next_sheet(actor=each) for each in make_evaluators(admin.project, 6)]
        orders.add(order := tuple(sheet.study_clip.position for sheet in sheets))
        assert sorted(order) == list(study.positions)
        close_study(actor=admin, study=study)
    assert len(orders) > 1


@pytest.mark.skipif(connection.vendor != "sqlite", reason="reads SQLite's query plans")
@pytest.mark.parametrize("kind", ["scale", "pairs"])
def test_no_sheet_reads_the_rows_of_all_a_studys_clips_or_sheets(admin, evaluator, systems, kind):
    make_study(admin, systems, kind=kind, check_decoys=True, check_repeats=True, stops_early=True)
    steps = set()

    def explaining(execute, sql, parameters, many, context):
        if sql.startswith("SELECT"):
            plan = execute(f"EXPLAIN QUERY PLAN {sql}", parameters, many, context).fetchall()
            steps.update(step for *_, step in plan)
        return execute(sql, parameters, many, context)

    with connection.execute_wrapper(explaining):
        work_through(evaluator)
        workload(evaluator)
    assert any("by_need (study_id=? AND open_slots=? AND position>?)" in step for step in steps)
    assert not [step for step in steps if step.startswith("SCAN")]
    of_all = [step for step in steps if step.endswith("(study_id=?)") and "COVERING" not in step]
    assert not [step for step in of_all if re.search("study_?clip|sheets_by", step)]


@pytest.mark.slow
def test_a_study_keeps_its_points_apart_and_its_charts_have_addresses(
    admin, systems, run_jobs, monkeypatch
):
    admin.project.is_generated = True  # So that no sentence model is needed.
    admin.project.save()
    study = make_study(admin, systems, evaluators_per_clip=2)
    for each in make_evaluators(admin.project, 2):
        work_through(each)
    monkeypatch.setattr("earmark.statistics.agreement.DISAGREEMENTS", 1)
    start_analysis(actor=admin, study=study)
    run_jobs()
    study.refresh_from_db()
    given = api_of(admin).get(f"{API}studies/{study.pk}/analysis/").json()["metrics"]
    assert len(study.analysis["metrics"]["captions"]) < len(given["captions"]) == 6 * 4
    assert set(given) == {"captions", "columns", "undefined", "left_out"}

    client, page = client_of(admin), study.get_absolute_url()
    with monkeypatch.context() as patch:
        patch.setattr(charts, "chart", None)  # The page itself draws nothing.
        count = client.get(page).text.count(f"{page}charts/")
    last = client.get(f"{page}charts/{count - 1}.svg")
    assert "Listeners' mean score" in ElementTree.fromstring(last.content).itertext()
    assert client.get(f"{page}charts/{count}.svg").status_code == 404
