from datetime import timedelta

import pytest
from django.utils import timezone

from annotation.importing.actions import undo_import
from captioning.snapshots.freezing import take_snapshot
from earmark.errors import InputError
from tests.annotation.importing.batches import everything, put, run
from tests.factories import make_clip

LABELS = """file_name,caption,scene,split,sounds
old.wav,Rain,roof,dev,drops
old.wav,Wind,roof,dev,
new.wav,Birds,park,train,
"""


@pytest.fixture
def folder(tmp_path):
    return put(tmp_path / "in", {"labels.csv": LABELS, "old.wav": 0.1, "new.wav": 0.1})


def test_undoing_leaves_the_project_as_it_was(admin, project, folder, run_jobs, settings):
    make_clip(project, "old.wav", media=False, captions=["Rain"], split="train", duration=9)
    before = everything(project)
    batch, _ = run(admin, folder)
    assert project.captions.get(text="Rain").answers == {"sounds": "drops"}
    undo_import(actor=admin, batch=batch)
    run_jobs()
    assert everything(project) == before
    assert not list(settings.MEDIA_ROOT.rglob("*.wav"))
    with pytest.raises(InputError, match="nothing that could be undone"):
        undo_import(actor=admin, batch=batch)


def test_a_later_import_is_undone_first(admin, project, folder, tmp_path, run_jobs):
    first, _ = run(admin, folder)
    second, _ = run(admin, put(tmp_path / "more", {"zh.csv": "file,caption\nnew.wav,鸟叫\n"}))
    with pytest.raises(InputError, match="A later import, more,"):
        undo_import(actor=admin, batch=first)
    for batch in (second, first):
        undo_import(actor=admin, batch=batch)
        run_jobs()
    assert everything(project) == [[], [], []]


def test_a_snapshot_prevents_it(admin, folder):
    batch, _ = run(admin, folder)
    take_snapshot(actor=admin)
    with pytest.raises(InputError, match="depend on it: snapshot"):
        undo_import(actor=admin, batch=batch)


def test_an_edited_caption_prevents_it(admin, project, folder):
    batch, _ = run(admin, folder)
    project.captions.first().revise(text="Hail", answers={}, by=admin)
    with pytest.raises(InputError, match="depend on it"):
        undo_import(actor=admin, batch=batch)


def test_a_rater_who_begins_while_the_job_waits_prevents_it(
    admin, rater, project, folder, run_jobs
):
    batch, _ = run(admin, folder)
    undo_import(actor=admin, batch=batch)
    later = timezone.now() + timedelta(hours=1)
    project.clips.first().assignments.create(member=rater, slot=0, expires_at=later)
    [job] = run_jobs(may_fail=True)
    assert "raters have begun" in job.error
    assert project.captions.count() == 3
