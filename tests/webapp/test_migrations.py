"""What the migrations make of rows as version 1.0.0 left them. All text here is generated."""

from importlib import import_module

from django.apps import apps

from annotation.exporting.actions import start_export
from annotation.questions import question_labels
from captioning.snapshots.freezing import take_snapshot
from evaluation.models.scores import Leaderboard
from evaluation.scoring.leaderboards import score_snapshot
from tests.annotation.importing.batches import put, run
from tests.annotation.rating.working import rate, set_rules
from tests.factories import make_clip


def migration(name):
    return import_module(name.replace("/", ".migrations."))


def test_predictions_that_passed_for_references_are_marked_and_counted(admin, project, tmp_path):
    files = {"p.csv": "file,prediction\na,a hum", "r.csv": "file,caption\na,a low hum"}
    for name in files:
        run(admin, put(tmp_path, files) / name, split="dev")
    project.captions.update(origin="imported")
    snapshot = take_snapshot(actor=admin)
    frozen = snapshot.corpus().clips

    migration("annotation/0002_machine_captions").mark_predictions(apps, None)
    migration("captioning/0002_generated_captions").count_generated(apps, None)
    snapshot.refresh_from_db()
    assert project.captions.get(origin="generated").text == "a hum"
    assert (snapshot.generated_captions, snapshot.corpus().clips) == ({"dev": 1}, frozen)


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


def test_pieces_duplicates_and_answers_get_what_they_lacked(admin, rater, project, tmp_path):
    run(admin, put(tmp_path / "in", {"long.wav": 2}), cut=1)
    set_rules(project, require_listening=False)
    rate(rater)
    cut = list(project.clips.values_list("cut_from", flat=True))
    project.clips.update(cut_from="")
    project.captions.update(asked=None)
    private = make_clip(project, state="private")
    twin = make_clip(project, content_hash=private.content_hash)
    export = start_export(actor=admin, layout="csv", with_audio=True)

    for operation in migration("annotation/0004_fill_in").Migration.operations:
        operation.code(apps, None)
    assert list(project.clips.exclude(offset=None).values_list("cut_from", flat=True)) == cut
    assert project.captions.get().asked.labels == question_labels(project)
    assert project.clips.get(pk=twin.pk).private_through == private
    assert project.exports.get(pk=export.pk).withdrawn_for == [private.pk]
