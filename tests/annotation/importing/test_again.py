"""Importing the same things again, and undoing what others also hold."""

from annotation.exporting.actions import open_dataset
from annotation.importing.actions import undo_import
from annotation.supervision.clip_changes import change_clips
from earmark.progress import no_progress
from tests.annotation.importing.batches import captions_of, everything, put, run
from tests.factories import make_clip


def test_undoing_keeps_what_a_later_file_held_and_a_scene_set_since(admin, tmp_path, run_jobs):
    project, header = admin.project, "file_name,caption,scene\n"
    files = {
        "v1.csv": f"{header}a,rain,roof\nb,wind,roof\nc,hail,roof",
        "v2.csv": f"{header}a,rain,",
    }
    first, _ = run(admin, put(tmp_path, files) / "v1.csv")
    run(admin, tmp_path / "v2.csv")
    change_clips(actor=admin, clips=project.clips.filter(name="b"), change="scene", value="yard")
    undo_import(actor=admin, batch=first)
    run_jobs()
    assert captions_of(project) == [("a", "en", "rain")]
    assert dict(project.clips.values_list("name", "scene__name")) == {"a": None, "b": "yard"}


def test_a_cut_recording_adds_only_the_pieces_that_are_missing(admin, project, tmp_path):
    run(admin, put(tmp_path / "in", {"long.wav": 3}), cut=1)
    before = everything(project)
    run(admin, tmp_path / "in")
    assert everything(project) == before
    project.clips.get(offset=1).delete()
    run(admin, tmp_path / "in")
    assert sorted(project.clips.values_list("offset", flat=True)) == [0, 1, 2]


def test_details_that_came_before_a_cut_reach_the_pieces(admin, project, tmp_path):
    put(tmp_path, {"long.wav": 2, "m.csv": "file_name,scene,licence\nlong.wav,yard,CC0"})
    run(admin, tmp_path / "m.csv")
    run(admin, tmp_path / "long.wav", cut=1)
    pieces = project.clips.filter(state="active").values_list("scene__name", "licence")
    assert list(pieces) == [("yard", "CC0")] * 2


def test_a_projects_own_export_adds_nothing_though_it_renamed_clips(admin, project, tmp_path):
    make_clip(project, "what? a: name", captions=["a hum"])
    open_dataset(actor=admin, layout="csv", with_audio=True).write_zip(
        tmp_path / "a.zip", no_progress
    )
    run(admin, tmp_path / "a.zip")
    assert captions_of(project) == [("what? a: name", "en", "a hum")]
    assert project.clips.count() == 1
