"""What is deleted cannot be found in the data folder afterwards. All data is generated."""

import sqlite3
import subprocess
from contextlib import closing
from functools import partial

import pytest
from django.db import connection, transaction

from annotation.supervision.clip_changes import prepare_deletion
from captioning.captioners.clips import ProjectCache
from earmark.audio.sounds import Sound
from earmark.services.captioners.answers import Answer, digest
from ml.features.embeddings import SPECTROGRAM, embed
from projects import sqlite
from projects.deletion import delete
from projects.files import job_scratch_folder, local_copy
from projects.models import Member, Project
from projects.people.members import erase_identity
from tests.factories import make_clip, make_member, make_project

on_sqlite = pytest.mark.skipif(connection.vendor != "sqlite", reason="searches SQLite's files")

# Of captions, answers, a translation, a scene, a tag, crowd links, a clip, and a service's answer.
ITS_TEXTS = [
    "nearby", "A motor hums", "嗡嗡声", "病房", "drone", "Pilot", "JUDGED", "unlabelled", "Zebedee",
    "Ward",
]  # fmt: skip


def fill():
    """A project that has everything, and another that shares one clip and one answer with it."""
    from tests.world import build_world  # It imports torch.

    connection.cursor().execute("PRAGMA secure_delete=OFF")  # As earlier releases wrote.
    project, other = build_world().project, make_project("other")
    for clip in project.clips.all():
        sound = Sound(clip.name, clip.content_hash, partial(local_copy, clip.original))
        embed([sound], SPECTROGRAM)
    with local_copy(project.clips.earliest("pk").original) as path:
        shared = make_clip(other, "shared.wav", media=path)
    for owner, text in ((project, "Zebedee speaks"), (project, "Shared"), (other, "Shared")):
        ProjectCache(owner).put(digest(text), Answer(text))
    (killed := job_scratch_folder(project.jobs.first().pk)).mkdir()
    (killed / "labels.csv").write_text("Zebedee")
    return shared.content_hash


def delete_ward():
    project = Project.objects.get(slug="ward")
    delete(Member.operator(project), project, name=project.name)


def holds(files, text):
    """Searches in another process: closing a file here would release SQLite's locks on it."""
    return subprocess.run(["grep", "-qF", text, *files]).returncode == 0


@on_sqlite
@pytest.mark.slow
def test_nothing_that_was_a_deleted_projects_alone_stays_in_the_data_folder(site):
    def files():
        own_words = {"locale", "jieba"}  # Earmark's translations, and jieba's dictionary.
        found = (path for path in site.home.rglob("*") if path.is_file())
        return [path for path in found if not own_words & set(path.parts) and path.stat().st_size]

    shared = site.call("tests.projects.test_deletion.fill")
    assert [text for text in ITS_TEXTS if not holds(files(), text)] == []
    # As with a server running, the write-ahead log outlives the process that deletes.
    with closing(sqlite3.connect(site.home / "earmark.db")) as server:
        server.execute("SELECT count(*) FROM projects_clip").fetchall()
        site.call("tests.projects.test_deletion.delete_ward")
        assert [text for text in ITS_TEXTS if holds(files(), text)] == []
    kept = sorted(
        (path.relative_to(site.home).parts[:2], shared in str(path))
        for path in files()
        if path.name not in ("earmark.db", "secret-key") and path.suffix != ".msg"  # A job's id.
    )
    assert kept == [
        (("cache", "answers"), False),
        (("cache", "embeddings"), True),
        (("cache", "features"), True),
        *[(("media", "projects"), True)] * 2,
    ]


def database_holds(text):
    name = connection.settings_dict["NAME"]
    return holds([name, f"{name}-wal"], text)


@on_sqlite
@pytest.mark.django_db(transaction=True)
def test_an_erased_name_leaves_the_database_once_no_one_reads_it(admin, monkeypatch):
    monkeypatch.setattr(sqlite, "READER_WAIT_SECONDS", 0)
    monkeypatch.setattr(sqlite, "RETRY_SECONDS", 0)
    member = make_member(admin.project, "rater", name="Ermintrude")
    with closing(sqlite3.connect(connection.settings_dict["NAME"])) as backup:
        backup.execute("BEGIN").execute("SELECT count(*) FROM projects_user").fetchall()
        erase_identity(actor=admin, member=member)
    assert database_holds("Ermintrude")
    sqlite.compact_if_requested()
    assert not database_holds("Ermintrude")


@on_sqlite
@pytest.mark.django_db(transaction=True)
@pytest.mark.parametrize("is_copied", [False, True])
def test_rewriting_the_database_gives_way_to_a_writer(admin, monkeypatch, is_copied):
    monkeypatch.setattr(sqlite, "RETRY_SECONDS", 0)
    make_clip(admin.project, captions=["Florence speaks"])
    prepare_deletion(actor=admin, clips=admin.project.clips.all(), name="1 clip")()
    connection.cursor().execute("PRAGMA secure_delete=OFF")
    Project.objects.create(slug="other", name="Ermintrude").delete()
    connection.close()
    write_copy = sqlite._write_compact_copy

    def write_between_the_steps(*arguments):
        write_copy(*arguments)
        transaction.on_commit(lambda: Project.objects.update(name="Renamed"))

    with monkeypatch.context() as patch:
        if is_copied:
            patch.setattr(sqlite, "_write_compact_copy", write_between_the_steps)
        else:
            patch.setattr(sqlite, "is_anyone_waiting", lambda: True)
        sqlite.compact_if_requested()
    assert database_holds("Ermintrude")
    sqlite.compact_if_requested()
    assert not database_holds("Ermintrude") and not database_holds("Florence")
    assert (Project.objects.get().name == "Renamed") == is_copied
    assert connection.cursor().execute("PRAGMA integrity_check").fetchall() == [("ok",)]
