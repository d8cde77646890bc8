"""Backups and upgrades, through the real commands."""

import json
import os
import signal
import sqlite3
import zipfile
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing

import pytest

from earmark.errors import InputError
from projects.models import Project
from tests.crowd import ScriptedRater
from tests.factories import write_tone
from tests.sites import ROOT, Site, wait_until
from webapp.backups import restoring
from webapp.backups.restoring import restore_backup

EMBEDDED = {"DATABASE_URL": "", "REDIS_URL": ""}
KEPT_BACKUP = ROOT / "tests" / "releases" / "1.0.0" / "backup.zip"


def contents(archive_path):
    """All but the manifest, and the note that the backup before it was made."""
    with zipfile.ZipFile(archive_path) as archive:
        names = set(archive.namelist()) - {"manifest.json", "tables/projects.backup.jsonl"}
        return {name: parsed(name, archive.read(name)) for name in names}


def parsed(name, content):
    """Rows are compared as values, since PostgreSQL reorders the keys of JSON."""
    return list(map(json.loads, content.splitlines())) if name.startswith("tables/") else content


def rewritten(source, target, change):
    with zipfile.ZipFile(source) as old, zipfile.ZipFile(target, "w") as new:
        for name in old.namelist():
            if (content := change(name, old.read(name))) is not None:
                new.writestr(name, content)
    return target


@pytest.fixture
def busy_backup(tmp_path_factory):
    """A backup of a SQLite site, taken while raters worked; what they had saved; their tokens."""
    folder = tmp_path_factory.mktemp("busy")
    with Site(folder / "home", migrated=True, **EMBEDDED) as site, ThreadPoolExecutor() as pool:
        tokens = site.call("tests.campaign.prepare", clips=60, raters=3)
        site.serve("--no-workers")
        raters = [ScriptedRater(site, token) for token in tokens[:2]]
        work = [pool.submit(rater.rate_all) for rater in raters]
        wait_until(lambda: raters[0].acknowledged, every=0.005)
        saved = list(raters[0].acknowledged)
        site.run("backup", folder / "site.zip")
        for future in work:
            future.result()
        assert not any(rater.faults for rater in raters)
    return folder / "site.zip", saved, tokens


@pytest.mark.slow
def test_a_backup_taken_during_work_restores_whole(busy_backup, site, tmp_path):
    """Under `make test-deployed`, this is the move from SQLite to PostgreSQL."""
    archive, saved, tokens = busy_backup
    site.run("restore", archive)
    site.run("backup", tmp_path / "again.zip")
    assert contents(tmp_path / "again.zip") == contents(archive)

    site.serve("--no-workers")
    newcomer = ScriptedRater(site, tokens[2])
    assert newcomer.rate_one()
    assert not newcomer.faults
    assert {*saved, *newcomer.acknowledged} <= set(site.call("tests.campaign.raters_captions"))


@pytest.mark.slow
def test_restoring_over_data_has_to_be_asked_for_and_keeps_it(site):
    site.run("project", "create", "precious", "--language", "en")
    refusal = site.run("restore", KEPT_BACKUP, check=False)
    assert refusal.returncode == 1
    assert "--overwrite" in refusal.stderr
    site.run("restore", KEPT_BACKUP, "--overwrite")
    (kept,) = (site.home / "backups").iterdir()
    assert "precious" in contents(kept)["tables/projects.project.jsonl"][1]
    assert site.json("stats", "ward")["clips"] == 9


def restore_and_die(stage):
    """Runs in the site, and is killed at that stage, or else just after the tables are replaced."""

    def die(*arguments):
        os.kill(os.getpid(), signal.SIGKILL)

    restoring.upgrade = die
    restore_backup(KEPT_BACKUP, lambda now, *_: now == stage and die(), overwrite=True)


@pytest.mark.slow
def test_a_killed_restore_leaves_the_old_site_or_the_new_one(site, tmp_path):
    site.run("project", "create", "precious", "--language", "en")
    site.run("import", "precious", write_tone(tmp_path / "tone.wav"))

    def after_dying_at(stage):
        with pytest.raises(AssertionError):
            site.call("tests.webapp.test_backups.restore_and_die", stage=stage)
        site.run("backup", tmp_path / "now.zip")
        now = contents(tmp_path / "now.zip")
        return now["tables/projects.project.jsonl"][1][1], {n for n in now if "files/" in n}

    slug, files = after_dying_at("Restoring tables")
    assert (slug, len(files)) == ("precious", 3)
    assert after_dying_at("") == ("ward", {n for n in contents(KEPT_BACKUP) if "files/" in n})


def from_the_future(name, content):
    if name != "manifest.json":
        return content
    manifest = json.loads(content)
    manifest["migrations"].append(["projects", "0099_future"])
    return json.dumps(manifest)


def flipped_bit(source, target):
    data = bytearray(source.read_bytes())
    data[data.index(b"fLaC") + 100] ^= 1
    target.write_bytes(data)
    return target


def cut_short(source, target):
    target.write_bytes(source.read_bytes()[:50_000])
    return target


@pytest.mark.parametrize(
    ("spoil", "cause"),
    [
        (flipped_bit, "fails its checksum"),
        (cut_short, "is damaged"),
        (lambda *paths: rewritten(*paths, lambda n, c: None if "flac" in n else c), "missing"),
        (lambda *paths: rewritten(*paths, from_the_future), "newer release"),
    ],
)
def test_a_bad_archive_is_refused_before_anything_changes(project, tmp_path, spoil, cause):
    with pytest.raises(InputError, match=cause):
        restore_backup(spoil(KEPT_BACKUP, tmp_path / "bad.zip"), overwrite=True)
    assert Project.objects.get() == project


@pytest.mark.slow
def test_an_upgrade_takes_a_backup_and_newer_data_is_refused(tmp_path):
    with Site(tmp_path / "home", migrated=True, **EMBEDDED) as site:
        site.run("project", "create", "ward", "--language", "en")

        def execute(script):
            with closing(sqlite3.connect(site.home / "earmark.db")) as database:
                database.executescript(script)

        # As if the release before had not had sessions yet.
        execute("DROP TABLE django_session; DELETE FROM django_migrations WHERE app = 'sessions'")
        assert "Upgrading" in site.run("stats", "ward").stderr
        (older,) = (site.home / "backups").iterdir()
        assert "tables/sessions.session.jsonl" not in contents(older)
        site.run("restore", older, "--overwrite")
        execute("SELECT * FROM django_session")

        execute(
            "INSERT INTO django_migrations VALUES (999, 'projects', '0099_future', '2030-01-01')"
        )
        refusal = site.run("stats", "ward", check=False)
        assert refusal.returncode == 1
        assert "newer release" in refusal.stderr
        assert "Traceback" not in refusal.stderr
