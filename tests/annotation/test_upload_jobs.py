"""A large upload is read in a job, and gets the answer that a small one gets."""

import gzip
from datetime import timedelta
from types import SimpleNamespace

import pytest
from django.core.files.uploadedfile import SimpleUploadedFile

from annotation import upload_jobs
from projects.models import Job
from tests.factories import api_of, client_of, make_clip

KNOWN = "file_name,caption\na.wav,A dog barks\n"
UNKNOWN = "".join(f"{number}x.wav,A cat purrs\n" for number in range(30))


@pytest.fixture(autouse=True)
def worker(project, monkeypatch, run_jobs):
    """Runs the queued jobs while a request waits."""
    make_clip(project, "a.wav", seconds=0.1)
    monkeypatch.setattr(
        upload_jobs, "time", SimpleNamespace(sleep=lambda _: run_jobs(may_fail=True))
    )


@pytest.fixture
def all_are_large(monkeypatch):
    monkeypatch.setattr(upload_jobs, "SMALL_BYTES", 0)


def post(admin, path, content, name="mine.csv"):
    file = SimpleUploadedFile(name, content.encode() if isinstance(content, str) else content)
    return api_of(admin).post(f"/api/v1/projects/ward/{path}", {"file": file})


@pytest.mark.parametrize(
    ("table", "status"),
    [(KNOWN + UNKNOWN, 201), ("file_name,caption\n" + UNKNOWN, 400)],
    ids=["drafts", "refusal"],
)
def test_a_job_gives_the_same_answer(admin, project, monkeypatch, settings, table, status):
    at_once = post(admin, "drafts/file/", table)
    assert not project.jobs.exists()
    monkeypatch.setattr(upload_jobs, "SMALL_CLIPS", 0)
    by_job = post(admin, "drafts/file/", table)
    assert project.jobs.get().is_finished
    assert (by_job.status_code, by_job.json()) == (status, at_once.json())
    assert not list(settings.MEDIA_ROOT.rglob("waiting/*"))


def test_a_systems_warnings_stop_at_twenty(admin, project, all_are_large):
    answer = post(admin, "systems/", KNOWN + UNKNOWN).json()
    assert answer["system"]["id"] == project.systems.get().pk
    assert answer["columns"]["read"] == {"file_name": "file_name", "caption": "caption"}
    assert answer["warnings"][20:] == ["And 10 more."]


def test_a_packed_file_counts_as_large_as_it_unpacks(admin, project):
    packed = gzip.compress((KNOWN + "\n" * upload_jobs.SMALL_BYTES).encode())
    assert post(admin, "drafts/file/", packed, "mine.csv.gz").json()["drafted"] == 1
    assert project.jobs.get().kind == "read_drafts"


def test_without_a_worker_nothing_is_left_to_run_later(admin, project, monkeypatch, all_are_large):
    monkeypatch.setattr(upload_jobs, "LONGEST_WAIT", timedelta(seconds=-1))
    reply = post(admin, "drafts/file/", KNOWN)
    assert (reply.status_code, reply["Retry-After"]) == (503, "30")
    assert project.jobs.get().state == Job.State.CANCELLED


@pytest.mark.parametrize(
    ("path", "table", "button"),
    [
        ("drafts/", "file_name,greedy,beam\na.wav,A dog barks,A cat purrs\n", "1"),
        ("scores/systems/new/", "file_name,caption,beam\na.wav,A dog barks,x\n", "choose"),
        ("tags/merges/", "question,tag,beam\nsounds,woof,bark\n", "1"),
    ],
)
def test_pages_get_their_columns_from_the_job(admin, project, all_are_large, path, table, button):
    given = {"file": SimpleUploadedFile("mine.csv", table.encode()), "upload": button}
    page = client_of(admin).post(f"/p/ward/{path}", given)
    assert 'name="columns-role-beam"' in page.text
    assert project.jobs.count() == 1
