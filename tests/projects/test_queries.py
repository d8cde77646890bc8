import sys
from datetime import timedelta
from functools import partial
from inspect import signature
from types import FunctionType

import pytest
from django.db import connection
from django.db.models import Model
from django.db.models.sql.compiler import SQLCompiler
from django.forms import model_to_dict

from annotation.models import Assignment, Caption
from projects.models import Clip
from projects.queries import compiled_once, unsynced_transaction
from tests.annotation.rating.test_races import together
from tests.factories import api_of, make_clip

API = "/api/v1/projects/ward/"


def clips_since(name, since):
    clips = Clip.objects.select_related("project__rules").filter(created_at__gte=since)
    return clips.exclude(name=name).filter(state="active").order_by("pk")


def is_syncing():
    asked = "PRAGMA synchronous" if connection.vendor == "sqlite" else "SHOW synchronous_commit"
    with connection.cursor() as cursor:
        return cursor.execute(asked).fetchone()[0] in (2, "on")


def rate_one(api):
    number = api.post(f"{API}assignments/").json()["id"]
    body = {"caption": f"Tone {number} hums."}
    stored = api.put(f"{API}assignments/{number}/annotation/", body, "application/json")
    assert stored.status_code == 201


@pytest.fixture
def api(project, rater):
    project.rules.require_listening = False
    project.rules.save()
    for number in range(2):
        project.clips.create(name=f"{number}.wav", audio="tone.flac", open_slots=1)
    return api_of(rater)


def test_a_compiled_query_gives_what_its_queryset_gives(project, django_assert_num_queries):
    first, second, _ = (make_clip(project, name, media=False) for name in ("a", "100%s", "c"))
    compiled = compiled_once(clips_since)
    for name in ("a", "100%s", "' OR 1=1"):
        for since in (first.created_at, second.created_at + timedelta(microseconds=1)):
            assert compiled(name, since) == list(clips_since(name, since))
    with django_assert_num_queries(1):
        clip, _ = compiled("a", first.created_at)
        assert (clip.created_at, clip.project.rules.consent) == (second.created_at, {})


@pytest.mark.django_db(transaction=True)
def test_threads_that_share_a_compiled_query_each_get_their_own_rows(project):
    clips = [make_clip(project, media=False) for _ in range(4)]
    named = compiled_once(lambda name: Clip.objects.filter(name=name))

    def ask(clip):
        assert all(named(clip.name) == [clip] for _ in range(30))

    together([partial(ask, clip) for clip in clips])


def test_each_compiled_query_of_the_product_gives_the_rows_of_its_plain_queryset(api, rater):
    rate_one(api)
    held = rater.assignments.get(pk=api.post(f"{API}assignments/").json()["id"])
    project, done = rater.project, rater.captions.get()
    project.clips.create(name="first.wav", audio="tone.flac", open_slots=1, is_first=True)
    known = {
        "project_id": project.pk, "slug": project.slug, "member_id": rater.pk, "cursor": 0,
        "user_id": rater.user_id, "clip_id": done.clip_id, "except_clip_id": held.clip_id,
        "pk": held.pk, "assignment_id": held.pk, "digest": done.asked.digest,
        "secret_hash": rater.user.tokens.get().secret_hash, "now": held.expires_at + timedelta(1),
    }  # fmt: skip
    code = compiled_once(clips_since).__code__
    queries = {
        each
        for name, module in list(sys.modules.items())
        if name.startswith(("projects.", "annotation.", "captioning.", "evaluation."))
        for each in vars(module).values()
        if type(each) is FunctionType and each.__code__ is code
    }
    assert len(queries) > 10

    def values(rows):
        return [model_to_dict(row) if isinstance(row, Model) else row for row in rows]

    for query in queries:
        other = {"member_id": 0} if query.__name__ == "_others_overdue" else {}
        arguments = [(known | other)[name] for name in signature(query).parameters]
        assert values(query(*arguments)) == values(query.__wrapped__(*arguments)) != [], query


def test_an_id_too_large_for_the_database_is_not_found(api):
    assert api.post(f"{API}assignments/{2**70}/skip/").status_code == 404


def test_the_next_clip_and_its_submit_compile_no_select(api, monkeypatch):
    rate_one(api)
    compiled, as_sql = [], SQLCompiler.as_sql

    def noting(self, *arguments, **options):
        compiled.append(self.query.model)
        return as_sql(self, *arguments, **options)

    monkeypatch.setattr(SQLCompiler, "as_sql", noting)
    rate_one(api)
    assert compiled == []


@pytest.mark.django_db(transaction=True)
def test_a_caption_is_synced_and_a_lease_is_not(api):
    synced = {}

    def noting(execute, sql, *rest):
        for model in (Assignment, Caption):
            if sql.startswith(f'INSERT INTO "{model._meta.db_table}"'):
                synced[model] = is_syncing()
        return execute(sql, *rest)

    with connection.execute_wrapper(noting):
        rate_one(api)
    assert synced == {Assignment: False, Caption: True}


@pytest.mark.django_db(transaction=True)
def test_an_unsynced_transaction_that_fails_is_undone_and_syncing_is_back(project):
    with pytest.raises(ZeroDivisionError), unsynced_transaction():
        project.clips.create(name="a.wav").pk / 0
    assert not project.clips.exists()
    assert is_syncing()
