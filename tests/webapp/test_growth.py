"""Reading a project in batches takes work in proportion to its size, counted in SQLite's steps."""

import pytest
from django.db import connection

from annotation import corpus_queries
from annotation.corpus_queries import stream_clips
from annotation.dataset.selection import select
from annotation.exporting.actions import captions_file
from annotation.models import Caption
from annotation.supervision.search import Only, find_clips
from annotation.translation.pairs import has_own_captions, originals
from captioning.snapshots import freezing
from captioning.snapshots.freezing import take_snapshot
from projects import planner
from projects.models import Clip
from tests.factories import make_project
from webapp.commands.operating import operator_of

pytestmark = pytest.mark.django_db
only_sqlite = pytest.mark.skipif(connection.vendor != "sqlite", reason="It counts SQLite's steps.")

WORK = {
    "snapshot": lambda admin: take_snapshot(actor=admin, with_generated=True),
    "statistics": lambda admin: select(admin.project).describe(),
    "export": lambda admin: captions_file(actor=admin, layout="clotho"),
    "export of a snapshot": lambda admin: captions_file(actor=admin, layout="csv", snapshot=1),
    "a split": lambda admin: admin.project.snapshots.get().corpus("train"),
    "some clips": lambda admin: list(
        stream_clips(admin.project, among=admin.project.clips.filter(split="train"))
    ),
    "search": lambda admin: [find_clips(admin.project, q="rain", only=o).count() for o in Only],
    "translation": lambda admin: (
        originals(admin.project, "de").filter(~has_own_captions("de")).count()
    ),
}


def filled(clips):
    project = make_project(f"of-{clips}", "en")
    made = Clip.objects.bulk_create(Clip(project=project, name=f"{n}.wav") for n in range(clips))
    Caption.objects.bulk_create(
        Caption(project=project, clip=clip, language="en", text="Rain", words="rain", origin=origin)
        for clip in made
        for origin in ("imported", "generated")
    )
    return operator_of(project.slug)


def steps(work, admin):
    tens = []
    connection.connection.set_progress_handler(lambda: tens.append(1), 10)
    try:
        work(admin)
    finally:
        connection.connection.set_progress_handler(None, 0)
    return len(tens)


@only_sqlite
@pytest.mark.parametrize("has_statistics", [False, True])
def test_four_times_the_clips_take_four_times_the_steps(monkeypatch, has_statistics):
    monkeypatch.setattr(corpus_queries, "BATCH", 20)
    monkeypatch.setattr(freezing, "BATCH", 20)
    monkeypatch.setattr(planner, "LARGE_TABLE", 10 if has_statistics else 10_000)
    monkeypatch.setattr(planner, "SAMPLED_ROWS", 20)
    found = []
    for clips in (80, 320):
        admin = filled(clips)
        planner.refresh_statistics(Clip, Caption)
        found.append({name: steps(work, admin) for name, work in WORK.items()})
    growth = {name: found[1][name] / found[0][name] for name in WORK}
    assert {name: times for name, times in growth.items() if times > 5} == {}


def test_only_large_tables_get_statistics(monkeypatch):
    monkeypatch.setattr(planner, "LARGE_TABLE", 15)
    filled(10)
    planner.refresh_statistics(Clip, Caption)
    query = {
        "sqlite": "SELECT tbl FROM sqlite_stat1",
        "postgresql": "SELECT tablename FROM pg_stats",
    }
    with connection.cursor() as cursor:
        cursor.execute(query[connection.vendor])
        tables = {table for (table,) in cursor.fetchall()}
    assert Caption._meta.db_table in tables
    assert Clip._meta.db_table not in tables or connection.vendor != "sqlite"  # Autovacuum may.
