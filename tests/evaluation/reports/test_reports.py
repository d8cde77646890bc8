import html
import io
import json
import os
import re
import subprocess
import sys
import zipfile
from pathlib import Path

import pytest
from django.core.files.storage import default_storage
from django.core.files.uploadedfile import SimpleUploadedFile
from django.urls import reverse
from django.utils import translation

from earmark.errors import InputError
from earmark.runtime.installation import VERSION
from earmark.tables import csv_text
from evaluation.reports import writing
from evaluation.reports.actions import start_report
from evaluation.scoring.leaderboards import score_snapshot
from evaluation.scoring.uploads import upload_system
from projects import hiding
from projects.deletion import delete
from projects.models import Clip
from tests.evaluation.scoring.boards import EARS, PARROT, add, body, make_leaderboard
from tests.evaluation.studies.judging import (
    DESIGNS,
    make_evaluators,
    make_study,
    make_systems,
    work_through,
)
from tests.factories import api_of, client_of

HOSTILE = "<script>$x_1$ & 50%"


@pytest.fixture
def leaderboard(admin):
    leaderboard = make_leaderboard(admin)
    add(admin, HOSTILE, EARS)
    return leaderboard


def read(admin, report):
    return body(client_of(admin).get(reverse("reports:page", args=["ward", report.pk]))).decode()


def test_no_report_is_kept_of_what_is_deleted_while_it_is_read(
    admin, leaderboard, run_jobs, monkeypatch
):
    run_jobs()
    report = start_report(actor=admin, leaderboard=leaderboard)
    monkeypatch.setattr(hiding, "SMALL", 0)
    with pytest.raises(InputError, match="deleted meanwhile"):
        writing.write(report.job, lambda *step: delete(admin, leaderboard, name=""))
    assert not default_storage.exists(report.page_file)


def test_a_report_is_one_file_that_later_changes_leave_alone(admin, leaderboard, run_jobs):
    report = start_report(actor=admin, leaderboard=leaderboard)
    run_jobs()
    page = read(admin, report)
    assert "&lt;script&gt;$x_1$ &amp; 50% follows the audio" in page
    assert "18 clips of the dev split, with 36 references" in page
    assert leaderboard.snapshot.digest in page
    assert "cider_d|protocol:paper|tok:word|version:2" in page
    assert set(re.findall(r'(?:src|href)="(\w*)', page)) == {"data"}
    assert not re.search(r"<script|<link|url\(|@import", page)

    add(admin, "parrot", PARROT)
    run_jobs()
    leaderboard.snapshot.delete()
    assert read(admin, report) == page


def test_the_api_writes_a_report_with_its_tables(admin, leaderboard, run_jobs):
    api = api_of(admin)
    api.post(reverse("api:reports", args=["ward"]), {"leaderboard": leaderboard.pk})
    key = ["ward", run_jobs()[-1].result["report"]]
    archive = zipfile.ZipFile(io.BytesIO(body(api.get(reverse("api:report-tables", args=key)))))
    assert {"scores.csv", "paired-tests-bleu-4.tex", "repetition.csv"} < set(archive.namelist())
    assert rb"\textless{}script\textgreater{}\$x\_1\$ \& 50\% &" in archive.read("scores.tex")
    assert b"<h1>" in body(api.get(reverse("api:report-page", args=key)))


def test_a_report_is_in_its_authors_language_and_quotes_no_private_clip(
    admin, leaderboard, run_jobs
):
    run_jobs()
    admin.project.clips.exclude(name="bell rings nearby.wav").update(state=Clip.State.PRIVATE)
    with translation.override("zh-hans"):
        report = start_report(actor=admin, leaderboard=leaderboard)
    run_jobs()
    page = read(admin, report)
    assert "确实在听音频" in page
    assert re.findall(r"\w[\w ]+\.wav", page) == ["bell rings nearby.wav"]
    assert "现已设为私密的片段：17 个" in page
    with default_storage.open(report.tables_file) as stored, zipfile.ZipFile(stored) as archive:
        files = "".join(archive.read(name).decode() for name in archive.namelist())
    assert "the bell rings loudly nearby" in files and "dog barks outside.wav" in files
    for quoted in ("a dog barks outside", "loudly outside", "one dog barks"):
        assert quoted not in page + files


def test_scores_that_are_out_of_date_give_no_report(admin, leaderboard, run_jobs):
    run_jobs()
    start_report(actor=admin, leaderboard=leaderboard)
    add(admin, "parrot", PARROT)
    assert "not up to date" in run_jobs(may_fail=True)[0].error


def test_deleting_a_report_removes_its_files(
    admin, leaderboard, run_jobs, django_capture_on_commit_callbacks
):
    report = start_report(actor=admin, leaderboard=leaderboard)
    run_jobs()
    assert default_storage.exists(report.page_file)
    with django_capture_on_commit_callbacks(execute=True):
        client_of(admin).post(reverse("reports:delete", args=["ward", report.pk]), {"confirm": 1})
    assert not default_storage.exists(report.page_file)


@pytest.mark.slow
def test_the_studys_verdict_comes_first_and_omitted_ratings_are_reported(admin, run_jobs):
    systems = make_systems(admin, clips=4)
    leaderboard = score_snapshot(actor=admin, snapshot=systems[0].snapshot, metrics=["bleu"])
    study = make_study(admin, systems, evaluators_per_clip=3)
    make_study(admin, systems, name="Unfinished", evaluators_per_clip=4)
    for evaluator in make_evaluators(admin.project, 3):
        work_through(evaluator)
    report = start_report(actor=admin, leaderboard=leaderboard)
    run_jobs()

    report.refresh_from_db()
    page = read(admin, report)
    assert report.verdict.startswith("Listeners scored the human references clearly above gru")
    assert page.index(html.escape(report.verdict)) < page.index("Automatic scores")
    assert "“Unfinished” has ratings that were not analysed" in page
    assert set(re.findall(r'(?:src|href)="(\w*)', page)) == {"data"}
    with default_storage.open(report.tables_file) as stored:
        assert f"study-{study.pk}/study-means.tex" in zipfile.ZipFile(stored).namelist()


@pytest.mark.slow
@pytest.mark.parametrize("tokenizer", ["word", "given"])
def test_the_commands_in_the_zip_recompute_its_figures(admin, run_jobs, tmp_path, tokenizer):
    systems = make_systems(admin, clips=6)
    snapshot = systems[0].snapshot
    names = systems[0].captions.values_list("clip__name", flat=True)
    rows = [(name, f"=a sound, {n}", n / 7) for n, name in enumerate(names)]
    content = csv_text(["file_name", "caption_predicted", "$(CLAP)"], rows).encode()
    upload_system(
        actor=admin, snapshot=snapshot, file=SimpleUploadedFile("a.csv", content), name="../it's"
    )
    leaderboard = score_snapshot(actor=admin, snapshot=snapshot, tokenizer=tokenizer)
    kinds = ["pairs", "errors"] if tokenizer == "word" else ["quality"]
    studies = [make_study(admin, systems, evaluators_per_clip=3, **DESIGNS[kind]) for kind in kinds]
    for evaluator in make_evaluators(admin.project, 3):
        work_through(evaluator)
    report = start_report(actor=admin, leaderboard=leaderboard)
    run_jobs()
    with default_storage.open(report.tables_file) as stored:
        zipfile.ZipFile(stored).extractall(tmp_path)

    path = os.pathsep.join([str(Path(sys.executable).parent), os.environ["PATH"]])
    subprocess.run(["sh", tmp_path / "recompute.sh"], env=os.environ | {"PATH": path}, check=True)
    table = (tmp_path / "scores.csv").read_text("utf-8")
    assert "$(CLAP) 97.5%" in table
    assert (tmp_path / "recomputed/scores.csv").read_text("utf-8") == table.replace(
        "../", "_._"
    ).replace("it's", "it_s")
    for study in studies:
        again = json.loads((tmp_path / f"recomputed/study-{study.pk}.json").read_text("utf-8"))
        study.refresh_from_db()
        assert {key: again[key] for key in study.analysis["all"]} == study.analysis["all"]
        assert again["metrics"] == study.analysis["metrics"]["columns"] != {}
    assert (tmp_path / "VERSION").read_text().strip() == VERSION
