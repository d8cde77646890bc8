import csv
import io
import json

import pytest
from click.testing import CliRunner
from django.template.loader import render_to_string

from earmark.errors import InputError
from evaluation.studies.jobs import start_analysis
from evaluation.studies.report import study_section
from projects.models import Clip, Project
from tests.evaluation.studies.judging import make_evaluators, make_study, make_systems, work_through
from tests.factories import api_of, client_of
from webapp.commands.agreement import command

HOSTILE = "=<script>50% & $x_1$"


@pytest.fixture
def study(admin, run_jobs):
    """Finished: by three careful evaluators, and one who gives everything a 4."""
    study = make_study(
        admin, make_systems(admin, 10, ["gru", HOSTILE]), evaluators_per_clip=4, check_decoys=True
    )
    lazy, *careful = make_evaluators(admin.project, 4)
    work_through(lazy, lambda sheet, item: 4)
    for evaluator in careful:
        work_through(evaluator)
    run_jobs()
    study.refresh_from_db()
    return study


@pytest.mark.slow
def test_the_command_gets_the_jobs_results_from_the_exported_ratings(admin, study, tmp_path):
    url = f"/api/v1/projects/ward/studies/{study.pk}/"
    analysis = api_of(admin).get(f"{url}analysis/").json()
    content = api_of(admin).get(f"{url}ratings/").getvalue()
    (tmp_path / "ratings.csv").write_bytes(content)
    printed = json.loads(
        CliRunner().invoke(command, [str(tmp_path / "ratings.csv"), "--json"]).stdout
    )

    assert content.decode("utf-8-sig").startswith("clip,system,caption,evaluator,score,item,")
    assert (analysis["all"]["evaluators"], analysis["trusted"]["evaluators"]) == (4, 3)
    assert analysis["all"]["systems"]["gru"]["ratings"] == 40
    assert analysis["trusted"]["systems"]["gru"]["fleiss_kappa"] == 1.0
    assert {key: printed[key] for key in analysis["all"]} == analysis["all"]
    assert printed["trusted"] == analysis["trusted"]
    cider = analysis["metrics"]["columns"]["cider_d"]
    assert cider["per_caption"]["count"] == 50
    assert cider["per_caption"]["spearman"] > 0.3 and cider["per_system"]["pearson"] > 0.5


@pytest.mark.slow
def test_the_page_the_report_and_the_downloads(admin, study):
    client, url = client_of(admin), study.get_absolute_url()
    page = client.get(url).text
    assert "Listeners marked: 1" in page and "without marked listeners" in page
    assert "&lt;script&gt;" in page and "=<script>" not in page
    assert "have changed" not in page
    means = client.get(f"{url}tables/study-means.csv").getvalue().decode("utf-8-sig")
    assert f"'{HOSTILE}" in [row["System"] for row in csv.DictReader(io.StringIO(means))]
    assert rb"50\% \& \$x\_1\$" in client.get(f"{url}tables/study-means.tex").getvalue()
    assert "based on" in client.get("/p/ward/studies/planner/").text.lower()
    planned = client.get("/p/ward/studies/planner/", {"pilot": study.pk}).context
    assert planned["seconds_per_sheet"] == 20

    fragment = render_to_string("studies/_results.html", {"section": study_section(study)})
    assert "href=" not in fragment and "evaluator-" not in fragment

    shown = study_section(study)["disagreements"][0]["rows"][0]["item"].study_clip.clip
    Clip.objects.filter(pk=shown.pk).update(state=Clip.State.PRIVATE)
    page = client.get(url).text
    assert shown.name not in page and "have changed" in page


def test_an_unfinished_demo_counts_what_is_missing_and_says_that_it_is_generated(
    admin, evaluator, systems, run_jobs
):
    Project.objects.update(is_generated=True)
    study = make_study(admin, systems)
    with pytest.raises(InputError, match="nothing to analyse"):
        start_analysis(actor=admin, study=study)
    work_through(evaluator)
    client = client_of(admin)
    client.post(f"{study.get_absolute_url()}close/")
    run_jobs()
    page = client.get(study.get_absolute_url()).text
    assert "48 of the 72 planned ratings are missing" in page
    assert "cannot be tested. It needs ratings from at least two evaluators" in page
    assert "These ratings are generated" in page
    ratings = client.get(f"{study.get_absolute_url()}ratings.csv").getvalue().decode()
    assert {row["generated"] for row in csv.DictReader(io.StringIO(ratings))} == {"True"}


@pytest.mark.parametrize(
    ("query", "words"),
    [
        ({}, "You need"),
        ({"evaluators": 2, "difference": 0.1}, "Take more of them"),
        ({"difference": "nan"}, "Enter a number"),
    ],
)
def test_the_planner(admin, query, words):
    assert words in client_of(admin).get("/p/ward/studies/planner/", query).text
