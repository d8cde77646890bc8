"""Captions with a start and an end. All sound and text here is generated."""

import csv
import io

import numpy as np
import pytest
import soundfile

from annotation.exporting.actions import captions_file
from annotation.importing.actions import undo_import
from captioning.snapshots.freezing import take_snapshot
from projects.files import local_copy
from projects.models import Clip
from tests.annotation.importing.batches import counts, details, everything, put, run

LABELS = """file_name,start,end,caption
yard.wav,0,1,a low hum
yard.wav,1,1.5,a beep
yard.wav,1,1.5,a short tone
yard.wav,1.25,3,a beep and a whistle
street.wav,2,3,a whistle
"""
PIECES = {
    "yard_0000s.wav": ("yard.wav", 0, 1, 200, 1),
    "yard_0001s.wav": ("yard.wav", 1, 0.5, 400, 2),
    "yard_1.25s.wav": ("yard.wav", 1.25, 1.75, 600, 1),
    "street_0002s.wav": ("street.wav", 2, 1, 600, 1),
}


@pytest.fixture
def files(tmp_path):
    """Each recording has 200 Hz in its first second, 400 in its second and 600 in its third."""
    put(tmp_path, {"labels.csv": LABELS})
    (tmp_path / "audio").mkdir()
    time = np.arange(3 * 8000) / 8000
    for name, level in (("yard.wav", 0.3), ("street.wav", 0.2)):
        samples = level * np.sin(2 * np.pi * 200 * (1 + time // 1) * time)
        soundfile.write(tmp_path / "audio" / name, samples, 8000)
    return {"labels": tmp_path / "labels.csv", "audio": tmp_path / "audio"}


def pitch(clip):
    with local_copy(clip.original) as path:
        samples, rate = soundfile.read(path)
    return round(np.abs(np.fft.rfft(samples)).argmax() * rate / len(samples))


def in_use(project):
    return {
        clip.name: (clip.source, clip.offset, clip.duration, pitch(clip), clip.captions.count())
        for clip in project.clips.filter(state=Clip.State.ACTIVE)
    }


@pytest.mark.slow
@pytest.mark.parametrize("order", ["labels audio", "labels,audio", "audio,labels"])
def test_they_become_pieces_in_any_order(admin, project, files, order):
    for step in order.split(","):
        _, report = run(admin, *(files[key] for key in step.split()))
    assert in_use(project) == PIECES
    assert counts(report)["cut"] == 2
    assert set(project.clips.filter(open_slots__gt=0).values_list("name", flat=True)) == {*PIECES}

    before = everything(project)
    run(admin, *files.values())
    assert everything(project) == before


@pytest.mark.parametrize("first", ["labels", "audio"])
def test_undoing_the_second_import_gives_back_the_first(admin, project, files, first, run_jobs):
    run(admin, files.pop(first))
    before = everything(project)
    undo_import(actor=admin, batch=run(admin, *files.values())[0])
    run_jobs()
    assert everything(project) == before


def test_a_preview_stores_nothing(admin, project, files):
    _, report = run(admin, *files.values(), dry_run=True)
    assert counts(report)["caption_added"] == 5 and "without_media" not in counts(report)
    assert not project.clips.exists()


def test_exports_give_the_times_back(admin, files):
    run(admin, files["labels"])
    text = captions_file(actor=admin, layout="csv")[1].decode("utf-8-sig")
    times = [(row["offset"], row["end"]) for row in csv.DictReader(io.StringIO(text))]
    assert times == [("0.0", "1.0"), *[("1.0", "1.5")] * 2, ("1.25", "3.0"), ("2.0", "3.0")]


@pytest.mark.parametrize("order", [(0, 1), (1, 0)])
def test_a_file_that_is_already_the_part_stays_whole(admin, project, tmp_path, order):
    put(tmp_path, {"l.csv": "ytid,start_s,end_s,caption\nAb3_x9QkLw0,30,32,a hum"})
    put(tmp_path, {"Ab3_x9QkLw0_30.wav": 2})
    for step in order:
        run(admin, tmp_path / ["l.csv", "Ab3_x9QkLw0_30.wav"][step])
    clip = project.clips.get()
    assert (clip.offset, clip.duration, clip.captions.count()) == (30, 2, 1)
    assert clip.audio


def test_they_join_the_pieces_of_a_cut_and_the_rest_are_cut_too(admin, project, files):
    run(admin, files["audio"] / "street.wav", cut=1)
    run(admin, files["labels"], files["audio"] / "yard.wav", cut=1)
    pieces = in_use(project)
    assert all(pieces[name] == PIECES[name] for name in ("street_0002s.wav", "yard_0000s.wav"))
    assert sorted(each[1:] for each in pieces.values() if each[-1]) == sorted(
        each[1:] for each in PIECES.values()
    )


def test_a_part_past_the_end_is_reported_and_not_added_twice(admin, project, files):
    files["labels"].write_text(LABELS + "yard.wav,2.5,9,a whistle\nyard.wav,20,25,nothing\n")
    _, report = run(admin, *files.values())
    assert ["past the end" in text for text in details(report, "warning")] == [True, True]
    before = everything(project)
    run(admin, files["labels"])
    assert everything(project) == before


def test_a_clip_in_a_snapshot_keeps_its_name(admin, project, files):
    run(admin, files["labels"])
    take_snapshot(actor=admin)
    run(admin, files["audio"])
    assert in_use(project)["street.wav"][1:] == PIECES["street_0002s.wav"][1:]


def test_pieces_take_after_their_recording(admin, project, files):
    run(admin, files["audio"], scene="Yard")
    project.clips.filter(name="yard.wav").update(state=Clip.State.PRIVATE)
    run(admin, files["labels"])
    pieces = project.clips.filter(name__startswith="yard_")
    assert set(pieces.values_list("state", "scene__name")) == {("private", "Yard")}


def test_a_caption_of_the_whole_brings_the_recording_back(admin, project, files, tmp_path):
    run(admin, *files.values())
    run(admin, put(tmp_path / "more", {"l.csv": "file_name,caption\nyard.wav,three tones"}))
    assert in_use(project)["yard.wav"][2::2] == (3, 1)


def test_recordings_of_one_name_in_two_folders_keep_their_own_parts(admin, project, tmp_path):
    rows = "".join(f"{d}/r.wav,{n},{n + 1},{d} hum {n}\n" for d in "ab" for n in (0, 1))
    files = {"a/r.wav": 3, "b/r.wav": 3, "l.csv": "file_name,start,end,caption\n" + rows}
    run(admin, put(tmp_path / "in", files))
    assert [piece[-1] for piece in in_use(project).values()] == [1] * 4


def test_times_that_do_not_go_with_the_recording_are_warned_of(admin, files, tmp_path):
    texts = {
        "a.csv": "file,start,end,caption\nyard.wav,1000,2000,a beep",
        "b.csv": "file,caption\nyard.wav,tones",
    }
    run(admin, put(tmp_path, texts) / "a.csv")
    assert "without times join" in details(run(admin, tmp_path / "b.csv")[1], "warning")[0]
    assert "taken to be that part" in details(run(admin, files["audio"])[1], "warning")[0]
