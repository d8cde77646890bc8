"""What the migrations make of rows as version 1.0.0 left them. All text here is generated."""

from importlib import import_module

from django.apps import apps

from captioning.snapshots.freezing import take_snapshot
from evaluation.models.scores import Leaderboard
from evaluation.scoring.leaderboards import score_snapshot
from tests.annotation.importing.batches import put, run
from tests.factories import make_clip


def migration(name):
    return import_module(name.replace("/", ".migrations."))


def test_predictions_that_passed_for_references_are_marked_and_counted(admin, project, tmp_path):
    files = {"p.csv": "file,prediction\na,a hum", "r.csv": "file,caption\na,a low hum"}
    for name in files:
        run(admin, put(tmp_path, files) / name, split="dev")
    project.captions.update(origin="imported")
    snapshot = take_snapshot(actor=admin)
    frozen = snapshot.corpus()

    migration("annotation/0002_machine_captions").mark_predictions(apps, None)
    migration("captioning/0002_generated_captions").count_generated(apps, None)
    snapshot.refresh_from_db()
    assert project.captions.get(origin="generated").text == "a hum"
    assert (snapshot.generated_captions, snapshot.corpus()) == ({"dev": 1}, frozen)


def test_a_leaderboard_keeps_the_clips_that_it_scored(admin, project, run_jobs):
    for n in range(3):
        make_clip(project, media=n < 2, captions=[f"{n} bells", "a bell"], split="dev")
    snapshot = take_snapshot(actor=admin)
    score_snapshot(actor=admin, snapshot=snapshot, protocol="paper", clips="all")
    score_snapshot(actor=admin, snapshot=snapshot, protocol="coco", clips="with_audio")
    run_jobs()
    Leaderboard.objects.update(clips="all")
    migration("evaluation/0002_scored_clips").note_scored_clips(apps, None)
    assert [each.clips for each in Leaderboard.objects.all()] == ["all", "with_audio"]
