"""Leaderboards of timed captions, their pages and reports, and `earmark compare` on timed files."""

import json
import os
import subprocess
import sys
import zipfile
from pathlib import Path

import pytest
from click.testing import CliRunner
from django.core.files.storage import default_storage

from earmark.metrics.registry import TIMED_METRICS
from evaluation.models import Leaderboard, Study
from evaluation.reports.actions import start_report
from evaluation.scoring.clips import ScoredClips, per_clip_download
from evaluation.scoring.leaderboards import score_snapshot, score_systems
from projects.models import Clip, Project
from tests.evaluation.timelines import event, heard, make_timed_clips, make_timed_system
from tests.factories import client_of, write_tone
from webapp.cli import main


def careless(n):
    """Has the second sound late, misses a span of the first, and invents a third."""
    second, first = heard(n)
    late = event(second["caption"], [time + 1.5 for time in second["spans"][0]])
    return [late, event(first["caption"], first["spans"][0]), event("Thunder.", (8, 9))]


@pytest.fixture(autouse=True)
def match_by_words(monkeypatch):
    monkeypatch.setattr("earmark.metrics.measure.has_models", lambda: False)


@pytest.fixture
def leaderboard(project, admin, run_jobs):
    make_timed_clips(project, 6)
    admin.project = project
    project.captions.update(text="", words="")  # As from a file of events alone.
    writers = {"good": lambda n: heard(n, 0.05), "poor": careless}
    systems = [make_timed_system(admin, *each) for each in writers.items()]
    leaderboard = score_systems(actor=admin, systems=systems)
    run_jobs()
    return Leaderboard.objects.get(pk=leaderboard.pk)


def test_systems_with_events_are_scored_on_them_beside_people_and_controls(admin, leaderboard):
    result = leaderboard.comparison
    assert result.columns == list(TIMED_METRICS)
    scores = {row.key: row.scores for row in result.rows}
    assert scores["system:good"]["event_f1"] == scores["human"]["event_f1"] == 1
    assert scores["system:poor"]["event_f1"] == pytest.approx(1 / 3)
    for control in ("untimed:good", "shuffled:good"):
        assert scores[control]["overlap_f1"] < scores["system:good"]["overlap_f1"] - 0.3
    assert "good, times ignored" in client_of(admin).get(leaderboard.get_absolute_url()).text


def test_clip_by_clip_says_what_was_missed_invented_or_late(admin, leaderboard):
    (clip,) = ScoredClips(leaderboard, leaderboard.comparison, "overlap_f1").load([0])
    assert [(each["caption"], each["states"]) for each in clip.groups[-1]["events"]] == [
        ("A dog barks.", ["matched"]),
        ("A bell rings.", ["late"]),
        ("Thunder.", ["invented"]),
        ("A dog barks.", ["missed"]),
    ]
    page = client_of(admin).get(f"{leaderboard.get_absolute_url()}clips/").text
    assert page.count('"name": "Reference 2"') == 6


def test_a_private_clips_events_stay_out_of_the_scores_file(admin, leaderboard):
    def download():
        return b"".join(per_clip_download(leaderboard, leaderboard.comparison)).decode()

    assert download().count("Thunder") == 6
    admin.project.clips.filter(name="0.wav").update(state=Clip.State.PRIVATE)
    assert download().count("Thunder") == 5


def test_a_wider_collar_forgives_what_was_late(admin, leaderboard, run_jobs):
    again = score_snapshot(actor=admin, snapshot=leaderboard.snapshot, collar=2)
    run_jobs()
    result = Leaderboard.objects.get(pk=again.pk).comparison
    assert result.row("system:poor").scores["event_f1"] == pytest.approx(2 / 3)
    assert "collar:2" in result.signatures["event_f1"]


def test_a_system_without_events_brings_the_metrics_of_sentences(admin, leaderboard):
    make_timed_system(admin, "plain", lambda n: [], score=True)
    assert {"bleu", "overlap_f1"} <= set(Leaderboard.objects.get().metrics)


@pytest.mark.slow
def test_a_report_has_the_events_and_recomputes_their_scores(
    admin, leaderboard, run_jobs, tmp_path
):
    report = start_report(actor=admin, leaderboard=leaderboard)
    run_jobs()
    page = client_of(admin).get(f"/p/ward/reports/{report.pk}/").getvalue().decode()
    assert all(words in page for words in ("sed_eval", "With times ignored", "Invented"))
    with default_storage.open(report.tables_file) as stored:
        zipfile.ZipFile(stored).extractall(tmp_path)
    path = os.pathsep.join([str(Path(sys.executable).parent), os.environ["PATH"]])
    subprocess.run(["sh", tmp_path / "recompute.sh"], env=os.environ | {"PATH": path}, check=True)
    assert (tmp_path / "recomputed/scores.csv").read_bytes() == (
        tmp_path / "scores.csv"
    ).read_bytes()


@pytest.mark.slow
def test_compare_takes_timed_files(transactional_db, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "audio").mkdir()
    for n in range(3):
        write_tone(tmp_path / f"audio/{n}.wav", 10, hertz=300 + n)

    def write(name, shift):
        rows = [
            f"{n}.wav,{onset},{offset},{each['caption']}"
            for n in range(3)
            for each in heard(n, shift)
            for onset, offset in each["spans"]
        ]
        (tmp_path / name).write_text("\n".join(["file_name,onset,offset,caption", *rows]))

    def compare():
        files = ["--candidates=a.csv", "--candidates=b.csv", "--references=people.csv"]
        result = CliRunner().invoke(main, ["compare", "audio", *files, "--no-serve", "--json"])
        assert result.exit_code == 0, result.output
        return json.loads(result.stdout)

    for name, shift in {"people.csv": 0, "a.csv": 0.2, "b.csv": 1.5}.items():
        write(name, shift)
    first = compare()
    assert (first["clips"], Project.objects.get().is_timed) == (3, True)
    assert Study.objects.get().is_timed and Study.objects.get().references_shown
    assert [row.name for row in Leaderboard.objects.get().comparison.systems] == ["a", "b"]
    assert compare()["study"] == first["study"]
    write("b.csv", 0.7)  # The same sentences at other times are another system.
    assert compare()["systems"] == ["a", "b (2)"]
