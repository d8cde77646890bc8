import csv
import io

from django.core.files.uploadedfile import SimpleUploadedFile

from tests.annotation.importing.batches import captions_of
from tests.factories import api_of, write_tone

IMPORTS = "/api/v1/projects/ward/imports/"


def send(api, url, files):
    uploads = [SimpleUploadedFile("file", content) for content in files.values()]
    return api.post(f"{url}files/", {"file": uploads, "path": list(files)})


def test_upload_preview_map_import_and_undo(admin, project, tmp_path, run_jobs, settings):
    api = api_of(admin)
    url = f"{IMPORTS}{api.post(IMPORTS, {'scene': 'ward'}).json()['id']}/"
    assert api.post(f"{url}start/").json() == {"detail": "Add some files first."}
    tone = write_tone(tmp_path / "a.wav", 0.1).read_bytes()
    files = {"day 1/病房 1.wav": tone, "notes.csv": "take,heard\n病房 1.wav,=1+1\n".encode()}
    assert send(api, url, files).status_code == 204

    assert api.post(f"{url}preview/").status_code == 202
    run_jobs()
    assert "no caption column" in api.get(url).json()["summary"]["tables"][0]["error"]
    assert not project.clips.exists()

    columns = {"notes.csv": {"take": "file_name", "heard": "caption"}}
    assert api.patch(url, {"columns": columns}, content_type="application/json").status_code == 200
    api.post(f"{url}start/")
    assert api.post(f"{url}start/").status_code == 400
    run_jobs()
    assert captions_of(project) == [("病房 1.wav", "en", "=1+1")]
    assert project.clips.get().scene.name == "ward"
    assert not list(settings.MEDIA_ROOT.rglob("uploads"))
    report = csv.reader(io.StringIO(api.get(f"{url}report/").getvalue().decode("utf-8-sig")))
    assert ["notes.csv", "2", "病房 1.wav", "caption_added", "'=1+1"] in list(report)

    assert api.delete(url).status_code == 400
    api.post(f"{url}undo/")
    run_jobs()
    assert not project.clips.exists()
    assert api.delete(url).status_code == 204


def test_a_path_cannot_leave_its_folder(admin):
    api = api_of(admin)
    url = f"{IMPORTS}{api.post(IMPORTS).json()['id']}/"
    assert "points outside" in send(api, url, {"../a.csv": b"x"}).json()["detail"]
