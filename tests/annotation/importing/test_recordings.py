import shutil
import zipfile

import pytest

from annotation.importing import given_files, recordings
from earmark.errors import InputError
from tests.annotation.importing.batches import counts, details, everything, put, run
from tests.factories import write_tone
from tests.shared import shared


def names(project):
    return sorted(project.clips.values_list("name", flat=True))


def zipped(path, entries, **options):
    with zipfile.ZipFile(path, "w", **options) as archive:
        for name, content in entries.items():
            archive.writestr(name, content)
    return path


@pytest.fixture
def tone(tmp_path):
    return write_tone(tmp_path / "tone.wav", 0.1).read_bytes()


def test_each_bad_file_gets_its_reason_and_the_good_ones_are_kept(admin, project, tmp_path):
    files = {"good.wav": 0.1, "noise.wav": "no", "a.csv": "", "b.zip": "no"}
    folder = put(tmp_path / "in", files | {"README.md": "", ".DS_Store": ""})
    shutil.copy(shared("media/no_audio_track.flv"), folder)
    _, report = run(admin, folder)
    assert names(project) == ["good.wav"]
    assert [reason[:45] for reason in sorted(details(report, "refused"))] == [
        "in/a.csv cannot be read: it is empty.",
        "in/b.zip is not a zip, or is damaged.",
        "in/no_audio_track.flv has no sound track.",
        "in/noise.wav cannot be read as audio or video",
    ]
    assert counts(report)["ignored"] == 1


def test_a_missing_path_stops_before_anything_is_stored(admin, project, tmp_path):
    with pytest.raises(InputError, match="no file or folder"):
        run(admin, put(tmp_path / "in", {"a.wav": 0.1}), tmp_path / "typo")
    assert not project.imports.exists()


def test_media_finds_the_labels_that_came_first(admin, project, tmp_path):
    run(admin, put(tmp_path / "labels", {"a.csv": "file_name,caption\nward/病房 1.mp4,Rain\n"}))
    assert project.clips.get().open_slots == 0
    run(admin, put(tmp_path / "audio", {"病房 1.wav": 0.5}))
    clip = project.clips.get()
    assert (clip.name, clip.duration, clip.open_slots) == ("ward/病房 1.mp4", 0.5, 3)


def test_silent_and_duplicate_clips_are_pointed_out(admin, project, tmp_path, tone):
    folder = put(tmp_path / "in", {"a.wav": tone, "more/a.wav": tone})
    write_tone(folder / "quiet.wav", level=0)
    _, report = run(admin, folder)
    assert details(report, "silent") == ["quiet.wav is silent."]
    assert details(report, "duplicate") == ["more/a.wav has the same sound as a.wav."]


def test_a_recording_never_replaces_another_of_its_name(admin, project, tmp_path):
    run(admin, put(tmp_path / "monday", {"1.wav": 0.1}))
    tuesday = put(tmp_path / "tuesday", {"1.wav": 0.2, "a.csv": "file,caption\n1.wav,Rain\n"})
    _, report = run(admin, tuesday / "1.wav")
    assert "a different recording called 1.wav" in details(report, "refused")[0]
    for _ in range(2):
        run(admin, tuesday)
    assert dict(project.clips.values_list("name", "duration")) == {
        "1.wav": 0.1,
        "tuesday/1.wav": 0.2,
    }
    assert project.captions.get().clip.name == "tuesday/1.wav"


def test_cutting(admin, project, tmp_path):
    table = "file_name,scene,licence\ntalk.wav,ward,CC0\n"
    folder = put(tmp_path / "in", {"talk.wav": 25, "short.wav": 10.5, "about.csv": table})
    run(admin, folder, cut=10)
    rows = project.clips.order_by("name")
    assert list(rows.values_list("name", "duration", "source", "offset", "licence")) == [
        ("short.wav", 10.5, "", None, ""),
        ("talk_0000s.wav", 10, "talk.wav", 0, "CC0"),
        ("talk_0010s.wav", 10, "talk.wav", 10, "CC0"),
        ("talk_0020s.wav", 5, "talk.wav", 20, "CC0"),
    ]
    before = everything(project)
    _, report = run(admin, folder, cut=10)
    assert everything(project) == before
    assert counts(report)["recording_present"] == 4


@pytest.mark.parametrize("cut", [0, -1, float("nan"), 1e9])
def test_a_senseless_cut_is_refused(admin, tmp_path, cut):
    with pytest.raises(InputError, match="can be cut at 1 to 3600 seconds"):
        run(admin, tmp_path, cut=cut)


def test_a_zip_cannot_write_outside_its_folder(admin, project, tmp_path, tone):
    outside = tmp_path / "outside.wav"
    entries = dict.fromkeys(["../outside.wav", str(outside), "ok/a.wav", "__MACOSX/._a.wav"], tone)
    _, report = run(admin, zipped(tmp_path / "a.zip", entries))
    assert names(project) == ["ok/a.wav"]
    assert all("points outside" in reason for reason in details(report, "refused"))
    assert counts(report)["refused"] == 2 and not list(tmp_path.rglob("outside.wav"))


@pytest.mark.parametrize("encoding", ["gbk", "utf-8"])
def test_chinese_names_in_a_zip_that_does_not_say_its_encoding(
    admin, project, tmp_path, tone, encoding
):
    name = "病房 1.wav".encode(encoding)
    path = zipped(tmp_path / "a.zip", {"x" * len(name): tone})
    path.write_bytes(path.read_bytes().replace(b"x" * len(name), name))
    run(admin, path)
    assert names(project) == ["病房 1.wav"]


def test_a_damaged_entry_spoils_only_itself(admin, project, tmp_path, tone):
    path = zipped(tmp_path / "a.zip", {"a.wav": tone, "b.wav": b"MARK" * 9})
    path.write_bytes(path.read_bytes().replace(b"MARK", b"mark"))
    _, report = run(admin, path)
    assert names(project) == ["a.wav"]
    assert details(report, "refused")[0].startswith("a/b.wav cannot be unpacked")


@pytest.mark.parametrize(
    ("module", "limit", "value", "reason"),
    [
        (given_files, "MAX_ENTRIES", 1, "holds more than 1 files"),
        (given_files, "MAX_UNPACKED_BYTES", 100, "unpacks to more than"),
        (given_files, "ALWAYS_UNPACKED_BYTES", 100, "unpacks to more than"),
        (given_files, "MAX_FILE_BYTES", 100, "is larger than"),
        (recordings, "MAX_HOURS", 0, "is longer than 0 hours"),
    ],
)
def test_limits(admin, project, tmp_path, tone, monkeypatch, module, limit, value, reason):
    monkeypatch.setattr(module, limit, value)
    entries = {"a.wav": tone, "zeros.bin": bytes(2_000_000)}
    _, report = run(admin, zipped(tmp_path / "a.zip", entries, compression=zipfile.ZIP_DEFLATED))
    assert reason in details(report, "refused")[0]
    assert names(project) == []
