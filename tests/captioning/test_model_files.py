import io
import json
import zipfile

import pytest

from captioning.training import model_files
from tests.factories import api_of, client_of, make_clip
from tests.ml import sounds


def downloaded(run, admin):
    response = client_of(admin).get(f"{run.get_absolute_url()}model/")
    with zipfile.ZipFile(io.BytesIO(response.getvalue())) as archive:
        return {name: archive.read(name) for name in archive.namelist()}


def zipped(files):
    file = io.BytesIO()
    with zipfile.ZipFile(file, "w") as archive:
        for name, content in files.items():
            archive.writestr(name, content)
    file.seek(0)
    return file


def upload(member, file):
    return api_of(member).post(f"/api/v1/projects/{member.project.slug}/models/", {"archive": file})


def test_a_model_goes_with_its_card_to_another_project(run, admin, outsider, run_jobs, tmp_path):
    files = downloaded(run, admin)
    card = files[f"{run.name}/README.md"].decode()
    assert run.snapshot.digest in card
    assert "| BLEU-1 | 1.0000 | dev |" in card
    assert not any(run.features.encode() in content for content in files.values())

    sound = sounds.write_sound(tmp_path / "new.wav", "whistle", 1, seed=9)
    make_clip(outsider.project, media=sound, captions=["a whistle", "a beep"], split="dev")
    assert upload(outsider, zipped(files | {"notes.txt": b"ignored"})).status_code == 202
    run_jobs()
    copy = outsider.project.runs.get()
    assert copy.provenance == run.provenance
    assert copy.system.captions.get().text == "someone whistles loudly"
    assert "trained elsewhere" in client_of(outsider).get(copy.get_absolute_url()).text


def test_a_damaged_model_is_refused_with_the_cause(run, admin, outsider, run_jobs, monkeypatch):
    files = downloaded(run, admin)
    manifest = json.loads(files[f"{run.name}/model.json"])
    manifest["provenance"]["language"] = "no such language"
    changed = files | {f"{run.name}/model.json": json.dumps(manifest)}
    assert "lower-case code" in upload(outsider, zipped(changed)).json()["detail"]

    upload(outsider, zipped(files | {f"{run.name}/model.safetensors": b"cut"}))
    (job,) = run_jobs(may_fail=True)
    assert "damaged" in job.error
    assert not outsider.project.runs.get().has_model

    monkeypatch.setitem(model_files.MAX_MEGABYTES, "model.safetensors", 1)
    assert "larger than 1 MB" in upload(outsider, zipped(files)).json()["detail"]


@pytest.mark.parametrize(
    ("file", "cause"),
    [
        (io.BytesIO(b"weights"), "cannot be read as a zip"),
        (zipped({"a.wav": b""}), "exactly one model"),
        (zipped({"model.json": b"[1"}), "damaged"),
        (zipped({"model.json": b'{"format": 2}'}), "newer release"),
    ],
)
def test_what_is_no_model_is_refused_at_once(admin, file, cause):
    assert cause in client_of(admin).post("/p/ward/runs/upload/", {"archive": file}).text
    assert not admin.project.runs.exists()
