"""Whatever a release stored has to open in this one. All of it was made from generated data."""

import json
import sqlite3
from contextlib import closing
from pathlib import Path
from zipfile import ZipFile

import pytest
from django.core.management import call_command

from earmark.runtime.installation import VERSION
from tests.releases.making import LISTS, api_of, captions_by, events_of, exported_rows, ratings_of

RELEASES = sorted(path.parent for path in Path(__file__).parent.glob("*/expected.json"))
every_release = pytest.mark.parametrize("release", RELEASES, ids=lambda folder: folder.name)


def expected_of(release):
    return json.loads((release / "expected.json").read_text(encoding="utf-8"))


def assert_kept(rows_then, rows_now):
    """A later release may add columns."""
    assert rows_then
    for then, now in zip(rows_then, rows_now, strict=True):
        assert then.items() <= now.items()


def test_this_release_is_kept():
    assert VERSION in [release.name for release in RELEASES]


def test_the_models_match_the_migrations(db):
    call_command("makemigrations", "--check", "--dry-run")


def from_backup(site, release):
    site.run("restore", release / "backup.zip")


def from_data_folder(site, release):
    site.env["DATABASE_URL"] = ""
    with ZipFile(release / "data-folder.zip") as archive:
        archive.extractall(site.home)
    with closing(sqlite3.connect(site.home / "earmark.db")) as database:
        database.executescript((site.home / "earmark.sql").read_text(encoding="utf-8"))


@every_release
@pytest.mark.parametrize("bring_back", [from_backup, from_data_folder])
@pytest.mark.slow
def test_its_site_opens_whole(release, bring_back, site, tmp_path):
    bring_back(site, release)
    expected = expected_of(release)
    assert_kept(expected["rows"], exported_rows(site, tmp_path))
    if "events" in expected:
        assert_kept(expected["events"], events_of(site, tmp_path))

    site.serve("--no-workers")
    for slug, study, ratings in expected.get("studies", ()):
        assert_kept(ratings, ratings_of(site, expected["token"], slug, study))
    with api_of(site, expected["token"]) as api:
        # The first release has one of each kind of thing that it knew.
        for listed, count in expected.get("counts", dict.fromkeys(LISTS[:6], 1)).items():
            assert api.get(f"{listed}/").json()["count"] == count, listed
        for study in api.get("studies/").json()["results"]:
            assert api.get(f"studies/{study['id']}/analysis/").raise_for_status().json()
        assert api.get("runs/1/").json()["scores"]
        assert api.get("clips/1/audio/").content.startswith(b"fLaC")
        for stored in (
            "runs/1/model/", "exports/1/download/", "imports/1/report/", "reports/1/page/",
            "studies/1/ratings/", "studies/1/analysis/", "hearings/1/captions.vtt",
        ):  # fmt: skip
            assert api.get(stored).raise_for_status().content


@every_release
@pytest.mark.parametrize("model", ["gru", "attention"])
def test_its_models_caption_as_they_did(release, model, tmp_path):
    assert captions_by(release / model, tmp_path) == expected_of(release)["captions"][model]
