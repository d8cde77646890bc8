"""Sidecar files, zips, scenes and damaged recordings. All sound and text here is generated."""

import zipfile

import pytest
import soundfile

from tests.annotation.importing.batches import captions_of, counts, details, put, run
from tests.factories import write_tone


def test_the_text_beside_a_recording_is_its_caption(admin, project, tmp_path):
    files = {
        **{f"{name}.wav": 0.2 for name in ("a", "b", "c", "train")},
        "a.txt": "A hum, then a click.\n",
        "b.json": '{"id": 7, "text": ["a beep", "a tone"], "tag": ["x", "y"]}',
        "c.wav.txt": "a whistle",
        "train.csv": "file_name,caption\ntrain.wav,a train passes\nd.wav,a drum",
        "train.txt": "Recorded in May",
        "README.txt": "Sounds of a yard",
    }
    _, report = run(admin, put(tmp_path / "in", files))
    assert [(name, text) for name, _, text in captions_of(project)] == [
        *[("a.wav", "A hum, then a click."), ("b.wav", "a beep"), ("b.wav", "a tone")],
        *[("c.wav", "a whistle"), ("d.wav", "a drum"), ("train.wav", "a train passes")],
    ]
    assert counts(report)["ignored"] == 2


def test_a_sidecar_may_come_after_its_recording(admin, project, tmp_path):
    run(admin, put(tmp_path / "audio", {"a.wav": 0.2}))
    run(admin, put(tmp_path / "text", {"a.txt": "a hum"}))
    assert captions_of(project) == [("a.wav", "en", "a hum")]


def test_the_encoding_is_that_of_a_zips_names_too(admin, project, tmp_path):
    name, path = "鐘の音.wav".encode("cp932"), tmp_path / "in.zip"
    with zipfile.ZipFile(path, "w") as archive:
        archive.write(write_tone(tmp_path / "tone.wav"), "x" * len(name))
        archive.writestr("l.csv", "file_name,caption\n鐘の音.wav,a bell")
    path.write_bytes(path.read_bytes().replace(b"x" * len(name), name))
    assert "which is a guess" in details(run(admin, path, dry_run=True)[1], "warning")[0]
    run(admin, path, encoding="cp932")
    clip = project.clips.get()
    assert (clip.name, clip.duration, clip.captions.count()) == ("鐘の音.wav", 1, 1)


def test_scenes_ignore_letter_case(admin, project, tmp_path):
    project.scenes.create(name="Küche")
    text = "file_name,caption,scene\na,a hum,KÜCHE\na,a buzz,küche\nb,a beep,Hall\nc,a tick,hall"
    _, report = run(admin, put(tmp_path / "in", {"l.csv": text}))
    assert project.scene_names == ["Hall", "Küche"] and "skipped" not in counts(report)


@pytest.mark.parametrize("suffix", ["wav", "flac"])
def test_a_recording_that_was_cut_off_comes_in_with_a_warning(admin, project, tmp_path, suffix):
    path = tmp_path / f"cut.{suffix}"
    soundfile.write(path, *soundfile.read(write_tone(tmp_path / "whole.wav", 9)))
    assert not details(run(admin, path, dry_run=True)[1], "warning")
    path.write_bytes(path.read_bytes()[: path.stat().st_size // 2])
    assert "its header says 9.0 s" in details(run(admin, path)[1], "warning")[0]
    assert 4 < project.clips.get().duration < 5
