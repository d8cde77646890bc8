"""An import in many rounds gives what it gives in one."""

import csv
import io

import pytest
from django.db import transaction

from annotation.importing import pipeline, rounds
from earmark.files.clip_names import NameIndex, Part, recording_key
from tests.annotation.importing.batches import counts, put, run
from tests.factories import make_clip

FILES = {
    "1.csv": "file_name,caption,split\ndev/1.wav,Rain,dev\nb.wav,Wind,dev\n c.wav,Hail,dev\n"
    "four.wav,Which?,dev\nb.wav,Wind,dev\nempty.wav,,dev\ntrain/1.wav,Snow,train\n",
    "2.csv": "youtube_id,start_time,caption\nAbCdEfG_12s,30,A dog\nZyXwVuTsRqP,0,A cat\n"
    "AbCdEfG_12s,50,A cow\n",
    "3.csv": "file_name,start,end,caption\ntalk.wav,0,5,Hello\ne.wav,1,2,Hum\ntalk.wav,5,9,Bye\n",
    "4.csv": "file_name,caption,split\nB.mp3,Wind,test\nb.wav,Gusts,test\nold.flac,Old,test\n"
    "ZyXwVuTsRqP.wav,It purrs,test\ntalk_0005s.wav,So long,test\ntest/1.wav,Sleet,test\n",
    "5.csv": "file_name,start,end,caption\nrec01.wav,0,5,Steps\nrec01.wav,5,9,A door\n",
    "6.csv": "file_name,caption\nrec01_0005s,It slams\n",  # As long as a video's id.
}


def outcome_of(admin, folder, **options):
    """The report, and the clips and captions in order. Nothing stays stored."""
    with transaction.atomic():
        _, report = run(admin, folder, **options)
        report.write(text := io.StringIO())
        clips = admin.project.clips.order_by("pk")
        stored = [
            (clip.name, clip.split, clip.source, clip.offset, texts)
            for clip in clips
            for texts in [list(clip.captions.order_by("pk").values_list("text", flat=True))]
        ]
        transaction.set_rollback(True)
    lines = list(csv.reader(io.StringIO(text.getvalue())))
    return counts(report), [line[:2] for line in lines], sorted(lines), stored


@pytest.mark.parametrize("dry_run", [False, True])
def test_rounds_change_nothing(admin, project, tmp_path, monkeypatch, dry_run):
    for name in (" c.wav", "x/four.wav", "y/four.wav", "old.wav"):
        make_clip(project, name, captions=["Old"])
    folder = put(tmp_path / "in", FILES)
    project.clips.update(audio="")
    in_one = outcome_of(admin, folder, dry_run=dry_run)
    assert {"matched", "ambiguous", "warning", "caption_present", "skipped"} <= in_one[0].keys()
    for size in (1, 7):
        monkeypatch.setattr(rounds, "ROWS_IN_A_ROUND", size)
        assert outcome_of(admin, folder, dry_run=dry_run) == in_one


def test_a_round_holds_only_the_stored_clips_that_it_names(admin, project, tmp_path, monkeypatch):
    table = "file_name,caption\n" + "".join(f"{n}.wav,Rain\n" for n in range(120))
    folder = put(tmp_path / "in", {"a.csv": table, "b.csv": table})
    monkeypatch.setattr(rounds, "ROWS_IN_A_ROUND", 160)
    _, report = run(admin, folder)
    assert counts(report)["caption_added"] == counts(report)["caption_present"] == 120
    examples = report.summary()["examples"]["clip_added"]
    assert [line["clip"] for line in examples] == [f"{n}.wav" for n in range(50)]
    sizes, catalogue = [], pipeline.Catalogue
    monkeypatch.setattr(
        pipeline, "Catalogue", lambda own, ids: sizes.append(len(ids)) or catalogue(own, ids)
    )
    assert counts(run(admin, folder)[1]) == {"caption_present": 240, "without_media": 120}
    assert sizes == [40, 40, 40]


@pytest.mark.parametrize(
    ("name", "other"),
    [
        ("a/Ｂ 1.WAV", " b_1.npy"),
        ("YAbCdEfG_12s.wav", "AbCdEfG_12s_30"),
        ("yAbCdEfGhIj_0_10.flac", "YyAbCdEfGhIj.wav"),
        ("https://host.example/a%20b.wav?signature=1", "a b.mp3"),
    ],
)
def test_names_that_match_have_one_key(name, other):
    assert NameIndex([name]).find(other) == [name]
    assert recording_key(name) == recording_key(other)


@pytest.mark.parametrize("stem", ["talk", "rec01", "yard01", "dog_barking_1", "AbCdEfG_12s"])
def test_a_piece_has_its_recordings_key(stem):
    names = [*Part(f"{stem}.mp4", 2.5, 10).names(), *Part(f"{stem}.mp4", 10, 20).names()]
    assert set(map(recording_key, names)) == {recording_key(f"{stem}.mp4")}


def test_numbered_clips_have_their_own_keys():
    assert recording_key("clip_0001.wav") != recording_key("clip_0002.wav")
