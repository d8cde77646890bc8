"""What is half built or half deleted is never visible, and is cleared away after a crash."""

import os
import re
import signal
import tempfile
from datetime import timedelta
from pathlib import Path
from unittest import mock

import pytest
from django.apps import apps
from django.db import connection
from django.urls import reverse
from django.utils import timezone

from annotation import corpus_queries
from annotation.models import Caption, assignments
from annotation.supervision.clip_changes import prepare_deletion
from captioning.captioners.clips import delete_cached_answers
from captioning.models import Snapshot, SnapshotClip, System, SystemCaption
from captioning.snapshots.freezing import take_snapshot
from captioning.systems import add_system
from earmark.errors import InputError
from earmark.services.captioners.answers import AnswerCache
from evaluation.models import Item, Leaderboard, Score, Study
from evaluation.scoring import leaderboards
from evaluation.scoring.leaderboards import remove_system, score_snapshot
from evaluation.studies import lifecycle
from evaluation.studies.progress import workload
from evaluation.studies.records import Submissions
from evaluation.studies.sheets import next_sheet
from projects import hiding
from projects.deletion import delete
from projects.jobs.worker import clean_up
from projects.models import Clip, Member, Project
from projects.people.invitations import invite
from projects.people.members import enrol
from tests.evaluation.studies.judging import make_study, make_systems, submit
from tests.factories import api_of, client_of, make_clip, make_member, make_project

API = "/api/v1/projects/ward/"


@pytest.fixture
def systems(admin):
    return make_systems(admin, clips=6)


@pytest.fixture
def as_if_large(monkeypatch):
    monkeypatch.setattr(hiding, "SMALL", 0)
    monkeypatch.setattr(hiding, "BATCH", 4)
    monkeypatch.setattr(hiding, "KEYS_IN_MEMORY", 5)


def test_a_deleted_project_is_gone_before_its_rows_are(admin, systems, outsider, as_if_large):
    link = invite(actor=admin, role="rater", days=1, max_uses=1)
    make_study(admin, systems)
    score_snapshot(actor=admin, snapshot=systems[0].snapshot)
    kept = make_clip(outsider.project, captions=["A door slams"])
    delete(admin, admin.project, name="Ward")

    assert Caption.objects.count() == 19
    assert api_of(admin).get(API).status_code == 404
    assert api_of(admin).get("/api/v1/projects/").json()["count"] == 0
    assert "Ward" not in client_of(admin).get(reverse("home")).text
    assert client_of(outsider).get(link).url == reverse("home")
    assert not admin.project.jobs.filter(state="queued").exists()
    with pytest.raises(InputError, match="deleted meanwhile"):
        admin.project.hidden_until = None
        admin.project.save()
    again = make_project("ward")

    clean_up()
    assert set(Project.with_hidden.all()) == {again, outsider.project}
    assert (Clip.objects.get(), Caption.objects.get().clip) == (kept, kept)


def test_a_deleted_study_offers_and_takes_no_sheet(admin, evaluator, systems, as_if_large):
    study = make_study(admin, systems)
    submit(next_sheet(actor=evaluator))
    held = next_sheet(actor=evaluator)
    delete(admin, study, name=study.name)

    assert Item.objects.exists()
    assert api_of(admin).get(f"{API}studies/").json()["count"] == 0
    assert next_sheet(actor=evaluator) is None
    assert workload(evaluator)["done"] == 0
    with pytest.raises(InputError, match="deleted meanwhile"):
        Submissions(study)
    assert api_of(evaluator).get(f"{API}sheets/{held.pk}/").status_code == 404
    clean_up()
    assert not Study.with_hidden.exists() and not Item.objects.exists()


def test_what_is_being_removed_holds_no_name_and_protects_nothing(
    admin, systems, run_jobs, as_if_large
):
    (system,), project = systems, admin.project
    snapshot, study = system.snapshot, make_study(admin, systems)
    score_snapshot(actor=admin, snapshot=snapshot)
    run_jobs()
    with pytest.raises(InputError, match="studies"):
        delete(admin, snapshot, name="")
    delete(admin, study, name="")
    remove_system(actor=admin, system=system)
    delete(admin, snapshot, name="")

    assert SnapshotClip.objects.exists() and Score.all_versions.exists()
    assert not Leaderboard.objects.exists() and not Score.objects.exists()
    prepare_deletion(actor=admin, clips=project.clips.filter(pk=Clip.objects.first().pk), name="")()
    assert take_snapshot(actor=admin).number == 1
    assert (
        add_system(actor=admin, system=System(name="gru"), captions=[], score=False).name == "gru"
    )
    clean_up()
    assert (SnapshotClip.objects.count(), SystemCaption.objects.count()) == (5, 0)
    assert not Score.all_versions.exists()


def test_a_study_does_not_open_on_a_system_that_was_deleted_meanwhile(admin, systems, monkeypatch):
    freeze = lifecycle._freeze

    def freeze_and_delete(*arguments):
        freeze(*arguments)
        assert Item.objects.exists() and not admin.project.studies.exists()
        page = client_of(admin).get(reverse("delete-project", args=["ward"]))
        assert {"systems", "studies"} & dict(page.context["losses"]).keys() == {"systems"}
        clean_up()  # It leaves alone what is being built.
        assert Item.objects.exists()
        remove_system(actor=admin, system=systems[0])

    monkeypatch.setattr(lifecycle, "_freeze", freeze_and_delete)
    with pytest.raises(InputError, match="deleted meanwhile"):
        make_study(admin, systems)
    assert not Study.with_hidden.exists() and not Item.objects.exists()


@pytest.mark.parametrize("route", ["delete-project", "snapshots:delete"])
def test_an_old_tab_does_not_delete_what_has_taken_over_its_address(admin, route):
    def make(actor):
        make_clip(actor.project, media=False, captions=["A door slams"])
        snapshot = take_snapshot(actor=actor)
        return actor.project if route == "delete-project" else snapshot

    def form():
        row_id = re.search(r'name="row_id" value="(\d+)"', browser.get(address).text)[1]
        return {"confirm": "", "row_id": row_id}

    browser, old = client_of(admin), make(admin)
    address = reverse(route, args=["ward"] if route == "delete-project" else ["ward", 1])
    old_tab = form()
    browser.post(address, form())
    project = Project.objects.first() or make_project("ward")
    new = make(enrol(project, admin.user, "admin"))

    assert "has not been deleted" in browser.post(address, old_tab, follow=True).text
    assert list(type(old).objects.all()) == [new]


@pytest.mark.parametrize(
    ("number", "deleted"), [(None, "project"), (1, "project"), (1, "snapshot")]
)
def test_reading_fails_if_a_deletion_cuts_it_short(admin, systems, monkeypatch, number, deleted):
    monkeypatch.setattr(corpus_queries, "BATCH", 2)
    clips = corpus_queries.stream_clips(admin.project, number)
    next(clips)
    delete(admin, admin.project if deleted == "project" else systems[0].snapshot, name="")
    with pytest.raises(InputError, match="deleted meanwhile"):
        list(clips)


@pytest.mark.parametrize("small", [0, hiding.SMALL])
def test_a_request_that_a_deletion_overtakes_is_refused(admin, systems, monkeypatch, small):
    monkeypatch.setattr(hiding, "SMALL", small)
    for row in (make_study(admin, systems), admin.project):
        delete(admin, row, name="")
        with pytest.raises(InputError, match="deleted meanwhile"):
            delete(admin, row, name="")


def test_no_leaderboard_is_made_on_a_deleted_snapshot(admin, systems, as_if_large):
    snapshot = systems[0].snapshot
    score_snapshot(actor=admin, snapshot=snapshot)
    enter = leaderboards.enter_systems

    def enter_and_delete(*arguments):
        enter(*arguments)
        delete(admin, admin.project.snapshots.get(), name="")

    with (
        mock.patch.object(leaderboards, "enter_systems", enter_and_delete),
        pytest.raises(InputError, match="deleted meanwhile"),
    ):
        score_snapshot(actor=admin, snapshot=snapshot, tokenizer="char")
    assert not Leaderboard.objects.exists()


def test_a_deleted_project_keeps_no_cached_answer_for_another(admin, outsider, as_if_large):
    for actor in (admin, outsider):
        actor.project.stored_answers.create(key="shared", answer={})
        delete(actor, actor.project, name="")
    with mock.patch.object(AnswerCache, "delete") as delete_file:
        delete_cached_answers(admin.project)
    delete_file.assert_called_once_with("shared")


@pytest.mark.parametrize("by_system", [False, True])
def test_two_requests_that_freeze_the_same_clips_share_a_leaderboard(
    admin, systems, monkeypatch, by_system
):
    def score():
        if by_system:
            return leaderboards.score_systems(actor=admin, systems=systems)
        return score_snapshot(actor=admin)

    def overtaken(*arguments):
        monkeypatch.undo()
        score()
        leaderboards.enter_systems(*arguments)

    monkeypatch.setattr(leaderboards, "enter_systems", overtaken)
    assert score() == Leaderboard.with_hidden.get()
    assert Snapshot.with_hidden.filter(number=None).count() == 1


def test_a_large_projects_slots_are_recounted_by_a_worker(project, monkeypatch):
    monkeypatch.setattr(assignments, "RECOUNTED_AT_ONCE", 2)
    for _ in range(5):
        make_clip(project, media=False, audio="sound.flac")
    slots = project.clips.order_by("pk").values_list("open_slots", flat=True)
    project.raters_per_clip = 4
    project.save()
    assert [*slots.all()] == [4, 4, 3, 3, 3]
    clean_up()
    assert [*slots.all()] == [4] * 5


def test_every_foreign_key_has_an_index():
    """Or the database reads a whole table, with the lock held, for each row that is deleted."""
    for model in apps.get_models():
        indexes = [*model._meta.indexes, *model._meta.constraints]
        leading = {name for index in indexes for name in getattr(index, "fields", ())[:1]}
        for key in hiding.foreign_keys(model):
            assert key.db_index or key.name in leading, key


def kill_at_second(statement):
    seen = []

    def watch(execute, sql, *arguments):
        seen.extend([sql] * (statement in sql))
        if len(seen) == 2:
            Path(tempfile.mkstemp()[1]).write_text("An upload")
            os.kill(os.getpid(), signal.SIGKILL)
        return execute(sql, *arguments)

    return connection.execute_wrapper(watch)


def die_opening():
    admin = make_member(make_project("ward"), "admin")
    systems = make_systems(admin, clips=6)
    lifecycle.ROWS_AT_ONCE = 10
    with kill_at_second('INTO "evaluation_item"'):
        make_study(admin, systems)


def clear_the_study_and_die_deleting():
    project = Project.objects.get()
    assert (Item.objects.count(), project.studies.count()) == (8, 0)
    Study.with_hidden.update(hidden_until=timezone.now() - timedelta(seconds=1))
    clean_up()
    assert not Study.with_hidden.exists() and not Item.objects.exists()
    hiding.BATCH = 4
    with kill_at_second('DELETE FROM "annotation_caption"'):
        delete(Member.operator(project), project, name="Ward")


def finish_deleting():
    before = Project.objects.count(), Caption.objects.count()
    clean_up()
    return *before, Project.with_hidden.count(), Caption.objects.count()


@pytest.mark.slow
def test_a_worker_clears_up_after_a_process_that_was_killed_half_way(site):
    for dying in ("die_opening", "clear_the_study_and_die_deleting"):
        with pytest.raises(AssertionError) as died:
            site.call(f"tests.projects.test_hiding.{dying}")
        assert "Traceback" not in str(died.value)
        assert len(list(site.home.glob("cache/scratch/*/tmp*"))) == 1
    assert site.call("tests.projects.test_hiding.finish_deleting") == [0, 14, 0, 0]
    assert not list(site.home.glob("cache/scratch/*/*"))
    assert not list(site.home.glob("media/projects/*"))
