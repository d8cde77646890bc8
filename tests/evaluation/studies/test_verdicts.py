"""What a study claims where clips share recordings, or evaluators are careless."""

import random

import pytest
from django.urls import reverse

import earmark
from earmark.progress import no_progress
from evaluation.models import Study
from evaluation.studies.analysing import update_analysis
from evaluation.studies.records import Submissions
from evaluation.studies.report import current_analysis, study_section
from evaluation.studies.sheets import next_sheet
from projects.models import Clip
from tests.evaluation.studies.judging import (
    DESIGNS,
    make_evaluators,
    make_study,
    make_systems,
    submit,
    work_through,
)
from tests.factories import api_of, client_of


def cut_from(project, recordings):
    for number, clip in enumerate(project.clips.all()):
        Clip.objects.filter(pk=clip.pk).update(source=f"ward{number % recordings}.mp4")


def analysed(study):
    update_analysis(study, no_progress, with_metrics=False)
    return study_section(study)


def finished(admin, recordings, **settings):
    study = make_study(admin, make_systems(admin, 6), evaluators_per_clip=2, **settings)
    cut_from(admin.project, recordings)
    for evaluator in make_evaluators(admin.project, 2):
        work_through(evaluator)
    return study


@pytest.mark.slow
@pytest.mark.parametrize("design", ["relevance", "pairs", "errors"])
def test_a_study_and_its_export_find_the_same_recordings(admin, design, tmp_path):
    study = finished(admin, 3, **DESIGNS[design])
    section = analysed(study)
    assert "Recordings found: 3, for 6 clips" in " ".join(section["cautions"])
    assert "clustered by recording, of which there were 3" in section["methods"]
    download = api_of(admin).get(
        f"/api/v1/projects/{admin.project.slug}/studies/{study.pk}/ratings/"
    )
    (tmp_path / "ratings.csv").write_bytes(download.getvalue())
    assert earmark.agreement(tmp_path / "ratings.csv").as_json() == study.analysis["all"]


def test_a_stored_result_that_ignored_recordings_claims_nothing(admin):
    study = finished(admin, 6)
    verdict = analysed(study)["verdict"]
    del study.analysis["all"]["recordings"]
    assert study_section(study)["verdict"] == verdict
    cut_from(admin.project, 2)
    section = study_section(study)
    assert "cannot be tested. An earlier version" in section["explanation"][0]
    assert "clearly" not in section["verdict"]
    (pair,) = current_analysis(study)["all"]["comparisons"]
    assert pair["significant"] is pair["ci95"] is None and pair["difference"] > 0


def test_the_planner_counts_recordings(admin):
    make_systems(admin, 6)
    url = reverse("studies:planner", args=[admin.project.slug])
    assert "You need" in client_of(admin).get(url).text
    cut_from(admin.project, 3)
    assert "8 listeners and 3 recordings" in client_of(admin).get(url).text


def test_methods_name_no_adaptive_draws_or_checks_that_never_happened(admin):
    systems = make_systems(admin, 3, names=["a", "b"])
    study = make_study(admin, systems, kind="pairs", check_repeats=True, evaluators_per_clip=1)
    submit(next_sheet(actor=make_evaluators(admin.project, 1)[0]))
    methods = analysed(study)["methods"]
    assert not any(word in methods for word in ("drawn less", "hidden checks", "Holm", "clustered"))
    Clip.objects.filter(pk=study.clips.filter(sheets=None)[0].clip_id).update(state="excluded")
    assert "fixed in advance at 3 sheets" in analysed(study)["methods"]


@pytest.mark.slow
def test_marked_evaluators_do_not_stop_a_study(admin):
    study = make_study(admin, make_systems(admin, 30), evaluators_per_clip=10, stops_early=True)
    panel, rng = make_evaluators(admin.project, 10), random.Random(0)
    for evaluator in panel * 3:
        submit(
            next_sheet(actor=evaluator),
            lambda sheet, item: rng.randint(1, 2) + 2 * (item.system == "human"),
            seconds=20 if evaluator == panel[0] else 0.1,
        )
    verdict = analysed(study)["verdict"]
    assert study.events.last().type == "look" and not Study.objects.get().closed_at
    assert "does not hold without the marked listeners" in verdict and "clearly" not in verdict


def test_a_private_clips_ratings_are_exported_without_text(admin):
    records = Submissions(finished(admin, 6))
    private = next(iter(records.clips.values())).clip
    private.state = Clip.State.PRIVATE
    assert {bool(row["caption"]) for row in records.rows() if row["clip"] == private.name} == {
        False
    }
    assert all(row["caption"] for row in records.rows() if row["clip"] != private.name)
