import io
import json
import subprocess
import sys
import wave
import zipfile

import av
import pytest
import yaml
from django.core.files.storage import default_storage
from pycocotools.coco import COCO

from annotation.exporting.actions import captions_file, open_dataset, start_export
from annotation.exporting.layouts import LAYOUTS
from annotation.models import Caption
from annotation.privacy import make_public
from annotation.rating.flags import flag_clip
from captioning.snapshots.freezing import take_snapshot
from earmark.errors import InputError
from earmark.progress import no_progress
from earmark.runtime.installation import VERSION
from projects.models import Clip, Role
from tests.annotation.importing.batches import captions_of, counts, run
from tests.factories import api_of, client_of, make_caption, make_clip, make_member, make_project
from tests.shared import shared

ANSWERS = {"sounds": "rain", "location": "roof"}


@pytest.fixture
def dataset(project, rater):
    scene = project.scenes.create(name="ward")
    credit = {"licence": "CC BY <4>", "author": "A", "source": "film", "offset": 2.5}
    first = make_clip(project, "病房 1.wav", seconds=0.1, split="train", scene=scene, **credit)
    make_caption(first, "50% & $x_1$", answers=ANSWERS, member=rater, origin=Caption.Origin.RATER)
    make_caption(first, "雨声", language="zh", origin=Caption.Origin.TRANSLATED)
    make_clip(project, "ward/dog.wav", seconds=0.2, split="dev", captions=["=1+1", "=1+1"])
    make_clip(project, "mute.wav", media=False, split="train", captions=["<script>"])


def warnings_of(export):
    return " ".join(map(str, export.warnings(as_one_file=False)))


def zip_of(actor, path, **choices):
    open_dataset(actor=actor, **choices).write_zip(path, no_progress)
    return zipfile.ZipFile(path)


@pytest.mark.parametrize("layout", LAYOUTS)
def test_a_zip_comes_back_as_the_same_project(admin, project, dataset, tmp_path, layout):
    zip_of(admin, tmp_path / "out.zip", layout=layout, with_audio=True)
    other = make_member(make_project(), Role.ADMIN)
    _, report = run(other, tmp_path / "out.zip")
    assert not {"refused", "ambiguous", "skipped", "warning"} & counts(report).keys()
    assert captions_of(other.project) == captions_of(project)
    columns = ("name", "split", "scene__name", "content_hash", "licence", "source", "offset")
    assert set(other.project.clips.values_list(*columns)) == set(
        project.clips.values_list(*columns)
    )
    if layout not in ("clotho", "dcase"):
        assert other.project.captions.get(text__startswith="50").answers == ANSWERS


def test_raters_leave_under_pseudonyms(admin, rater, dataset):
    text = captions_file(actor=admin, layout="csv")[1].decode()
    assert f",{rater.pseudonym}," in text and rater.user.name not in text


def test_a_snapshot_exports_its_frozen_text_and_digest(admin, project, dataset, tmp_path):
    snapshot = take_snapshot(actor=admin)
    project.captions.get(text="<script>").revise(text="Changed", answers={}, by=admin)
    archive = zip_of(admin, tmp_path / "out.zip", layout="csv", snapshot=snapshot.number)
    assert b"<script>" in archive.read("captions.csv")
    card = archive.read("README.md").decode()
    assert snapshot.digest in card and r"| CC BY \<4\> | 1 |" in card
    assert "Licence of the captions: not stated" in card and f"Earmark {VERSION}" in card
    assert "    @misc{earmark,\n" in card and "note = {Audio captions, snapshot 1}" in card
    assert "| machine-translated | 1 |" in card and "| en | dev | 0.00 | 1 | 2 |" in card


def test_audio_stays_home_if_private_and_never_leaves_its_folder(admin, project, tmp_path):
    make_clip(project, "secret.wav", seconds=0.1, state=Clip.State.PRIVATE, captions=["A name"])
    for name in ("../../up.wav", "a?.wav", "a*.wav"):
        make_clip(project, name, seconds=0.1)
    make_clip(project, "film.3gp", media=shared("media/ac3_51_audio_only.mkv"))
    archive = zip_of(admin, tmp_path / "out.zip", layout="csv", with_audio=True)
    audio = [name.removeprefix("audio/") for name in archive.namelist() if name.startswith("audio")]
    assert audio == ["__/__/up.wav", "a_.wav", "a_ (2).wav", "film.wav"]
    with wave.open(archive.open("audio/film.wav")) as sound:
        seconds = sound.getnframes() / sound.getframerate()
    assert seconds == pytest.approx(project.clips.get(name="film.3gp").duration, abs=0.01)


def test_a_film_that_is_named_like_audio_leaves_without_its_picture(admin, project, tmp_path):
    with (
        av.open(shared("media/rabbit320.webm")) as webm,
        av.open(tmp_path / "film.ogg", "w") as ogg,
    ):
        tracks = [ogg.add_stream_from_template(track) for track in webm.streams]
        for packet in webm.demux():
            if packet.size:
                packet.stream = tracks[packet.stream.index]
                ogg.mux(packet)
    assert make_clip(project, "film.ogg", media=tmp_path / "film.ogg").video
    archive = zip_of(admin, tmp_path / "out.zip", layout="csv", with_audio=True)
    assert archive.read("audio/film.wav").startswith(b"RIFF")


@pytest.mark.parametrize("layout", LAYOUTS)
def test_no_text_about_a_private_clip_leaves(admin, rater, dataset, tmp_path, layout):
    clip = make_clip(admin.project, "talk.wav", seconds=0.1, split="train")
    said = make_caption(clip, "Zebedee speaks", answers={"sources": "Zebedee"}, draft="Zebedee")
    make_caption(clip, "Zebedee 在说话", language="zh", origin="translated", translation_of=said)
    number = take_snapshot(actor=admin).number
    flag_clip(actor=rater, clip=clip, reason="private")
    for snapshot in (None, number):
        export = open_dataset(actor=admin, layout=layout, snapshot=snapshot)
        export.write_folder(folder := tmp_path / str(snapshot), no_progress)
        files = [path.read_bytes() for path in folder.rglob("*.*")]
        if layout == "xlsx":
            files.append(zipfile.ZipFile(folder / "captions.xlsx").read("xl/worksheets/sheet1.xml"))
        assert any(b"script" in file for file in files)
        assert not any(b"Zebedee" in file for file in files)
        assert "audio and text are withheld: 1." in (folder / "README.md").read_text("utf-8")
        assert "were left out: 1. Scores" in warnings_of(export)


def download_statuses(admin, *exports):
    urls = (f"/api/v1/projects/ward/exports/{export.pk}/download/" for export in exports)
    return [api_of(admin).get(u, headers={"Accept": "application/zip"}).status_code for u in urls]


def test_zips_that_hold_a_clip_are_withdrawn_while_it_is_private(admin, rater, dataset, run_jobs):
    holding = start_export(actor=admin, layout="csv")
    other = start_export(actor=admin, layout="csv", split="dev", with_audio=True)
    run_jobs()
    clip = admin.project.clips.get(name="病房 1.wav")
    flag_clip(actor=rater, clip=clip, reason="private")
    after = start_export(actor=admin, layout="csv", with_audio=True)
    run_jobs()
    assert download_statuses(admin, holding, other, after) == [400, 200, 200]
    make_public(clip)
    assert download_statuses(admin, holding) == [200]


def test_deleting_a_clip_removes_the_zips_that_hold_it(
    admin, dataset, run_jobs, django_capture_on_commit_callbacks
):
    exports = [start_export(actor=admin, layout="csv", split=split) for split in ("train", "dev")]
    run_jobs()
    clip = admin.project.clips.get(name="mute.wav")
    with django_capture_on_commit_callbacks(execute=True):
        api_of(admin).delete(f"/api/v1/projects/ward/clips/{clip.pk}/")
    assert download_statuses(admin, *exports) == [400, 200]
    assert [default_storage.exists(export.stored) for export in exports] == [False, True]


@pytest.mark.parametrize("layout", LAYOUTS)
def test_translations_are_marked_or_else_warned_of(admin, dataset, layout):
    export = open_dataset(actor=admin, layout=layout, language="zh")
    is_warned = "translated or wrote: 1" in warnings_of(export)
    assert is_warned == (layout in ("paper", "clotho", "dcase"))


@pytest.mark.parametrize("layout", LAYOUTS)
def test_a_label_file_says_which_clips_share_a_recording(admin, project, tmp_path, layout):
    sources = {f"{n}.wav": f"day {n // 2}.wav" for n in range(4)}
    for name, source in sources.items():
        make_clip(project, name, media=False, source=source, captions=["Rain", "A door"])
    name, content = captions_file(actor=admin, layout=layout)
    (path := tmp_path / name).write_bytes(content)
    other = make_member(make_project(), Role.ADMIN)
    run(other, path)
    assert dict(other.project.clips.values_list("name", "source")) == sources
    assert captions_of(other.project) == captions_of(project)


def test_a_clip_without_a_split_leaves_an_audiofolders_dev_apart(admin, dataset, tmp_path):
    make_clip(admin.project, "new.wav", seconds=0.3, captions=["Rain"])
    names = zip_of(admin, tmp_path / "out.zip", layout="audiofolder", with_audio=True).namelist()
    assert {"train/new.wav", "dev/ward/dog.wav"} < set(names)


def test_an_audiofolder_keeps_splits_of_any_name_apart(admin, project, tmp_path):
    for split in ("development", "held-out", "held out", "all", "test"):
        make_clip(project, f"{split}.wav", split=split, captions=["Rain"] * (split != "test"))
    archive = zip_of(admin, tmp_path / "out.zip", layout="audiofolder", with_audio=True)
    front = yaml.safe_load(archive.read("README.md").split(b"---")[1])
    paths = {each["split"]: each["path"] for each in front["configs"][0]["data_files"]}
    assert paths == {
        name: f"{name}/**" for name in ("all_", "development", "held_out", "held_out_")
    }
    assert {"held_out_/held-out.wav", "uncaptioned/test.wav"} < set(archive.namelist())


def test_one_file_in_clothos_layout_holds_one_language(admin, dataset):
    assert "雨声" not in captions_file(actor=admin, layout="clotho")[1].decode()
    _, content = captions_file(actor=admin, layout="clotho", language="zh")
    assert content.decode() == "file_name,caption_1\r\n病房 1.wav,雨声\r\n"
    with pytest.raises(InputError, match=r"nothing under fr\. It has: en, zh"):
        captions_file(actor=admin, layout="clotho", language="fr")


def test_the_coco_tools_open_it(admin, dataset, tmp_path):
    (tmp_path / "coco.json").write_bytes(captions_file(actor=admin, layout="coco")[1])
    coco = COCO(tmp_path / "coco.json")
    assert [entry["caption"] for entry in coco.imgToAnns[2]] == ["=1+1", "=1+1"]


LOAD = """
import datasets, json, sys
known, unknown, cache = sys.argv[1:]
print(json.dumps([
    {
        split: [[row["caption"], len(row["audio"]["array"])] for row in rows]
        for split, rows in datasets.load_dataset(path, data_dir=folder, cache_dir=cache).items()
    }
    for path, folder in [("audiofolder", known), (known, None), (unknown, None)]
]))
"""


@pytest.mark.slow
def test_the_datasets_library_opens_an_audiofolder(admin, project, dataset, tmp_path, monkeypatch):
    project.clips.filter(split="dev").update(name="test/dog.wav")  # It must not become a split.
    make_clip(project, "test/new.wav", split="test")
    for name in ("known", "unknown"):
        export = open_dataset(actor=admin, layout="audiofolder", with_audio=True)
        export.write_folder(tmp_path / name, no_progress)
        project.clips.filter(split="train").update(split="development")
    monkeypatch.setenv("HF_HUB_OFFLINE", "1")
    folders = [tmp_path / name for name in ("known", "unknown", "cache")]
    done = subprocess.run([sys.executable, "-c", LOAD, *folders], capture_output=True, text=True)
    assert done.returncode == 0, done.stderr
    train, dev = [["50% & $x_1$", 1600], ["雨声", 1600]], [["=1+1", 3200]] * 2
    known = {"train": train, "validation": dev}
    assert json.loads(done.stdout) == [known, known, {"development": train, "dev": dev}]


def test_the_api(admin, dataset, run_jobs, settings, django_capture_on_commit_callbacks):
    api, exports = api_of(admin), "/api/v1/projects/ward/exports/"
    assert api.post(exports, {"snapshot": 7}).json() == {"detail": "There is no snapshot 7."}
    url = f"{exports}{api.post(exports, {'layout': 'paper'}).json()['id']}/"
    assert api.get(f"{url}download/").status_code == 404
    run_jobs()
    archive = zipfile.ZipFile(io.BytesIO(api.get(f"{url}download/").getvalue()))
    assert {"train_en.json", "train_zh.json", "dev_en.json", "README.md"} < set(archive.namelist())
    with django_capture_on_commit_callbacks(execute=True):
        assert api.delete(url).status_code == 204
    assert not list(settings.MEDIA_ROOT.rglob("*.zip"))
    assert api.get(f"{exports}captions/?layout=jsonl&split=dev").getvalue().count(b"\n") == 2


@pytest.mark.parametrize(
    ("choices", "with_audio"),
    [
        ({"layout": "csv"}, False),
        ({"layout": "audiofolder"}, True),
        ({"layout": "audiofolder", "with_audio": False}, False),
    ],
)
def test_only_an_audiofolder_has_its_audio_unasked(admin, dataset, choices, with_audio):
    started = api_of(admin).post("/api/v1/projects/ward/exports/", choices, "application/json")
    assert started.json()["with_audio"] is with_audio


def test_the_page(admin, dataset, run_jobs):
    client, page = client_of(admin), "/p/ward/exports/"
    assert b"<script>" in client.post(page, {"layout": "csv", "alone": ""}).getvalue()
    client.post(page, {"layout": "clotho", "with_audio": "on"})
    run_jobs()
    assert b"ward-clotho.zip" in client.get(page).content
