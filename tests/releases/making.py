"""Keeps what this release stores, for later ones to open: `python -m tests.releases.making`."""

import csv
import json
import sqlite3
import tempfile
from contextlib import closing
from pathlib import Path
from zipfile import ZIP_DEFLATED, ZipFile

import httpx

import earmark
from earmark.runtime.installation import VERSION
from tests.ml import sounds
from tests.sites import Site, kill_tree

RELEASES = Path(__file__).parent
LISTS = (
    "snapshots",
    "runs",
    "systems",
    "studies",
    "reviews",
    "tag-merges",
    "drafts",
    "crowd-links",
)


def exported_rows(site, folder, slug="ward", *options):
    site.run("export", slug, folder / "captions.csv", *options)
    with (folder / "captions.csv").open(encoding="utf-8-sig", newline="") as file:
        return list(csv.DictReader(file))


def events_of(site, folder):
    return exported_rows(site, folder, "timed", "--format", "events")


def ratings_of(site, token, slug, study):
    with api_of(site, token, slug) as api:
        assert api.get(f"studies/{study}/analysis/").raise_for_status().json()
        text = api.get(f"studies/{study}/ratings/").raise_for_status().content.decode("utf-8-sig")
    return list(csv.DictReader(text.splitlines(keepends=True)))


def api_of(site, token, slug="ward"):
    headers = {"Authorization": f"Bearer {token}"}
    return httpx.Client(base_url=f"{site.url}/api/v1/projects/{slug}/", headers=headers)


def captions_by(model_folder, scratch):
    model = earmark.load_model(model_folder)
    paths = [sounds.write_sound(scratch / f"{kind}.wav", kind) for kind in sounds.CAPTIONS]
    return [model.caption(path) for path in paths]


def main():
    release = RELEASES / VERSION
    release.mkdir()
    with (
        tempfile.TemporaryDirectory() as name,
        Site(Path(name, "home"), DATABASE_URL="", EARMARK_METRICS="bleu,rouge_l") as site,
    ):
        scratch = Path(name)
        token = site.call("tests.releases.filling.fill")
        studies = site.call("tests.releases.filling.fill_other_projects")
        site.run("backup", release / "backup.zip")
        with (
            ZipFile(release / "data-folder.zip", "w", ZIP_DEFLATED) as archive,
            closing(sqlite3.connect(site.home / "earmark.db")) as database,
        ):
            archive.writestr("earmark.sql", "\n".join(database.iterdump()))
            for path in [site.home / "secret-key", *sorted((site.home / "media").rglob("*.*"))]:
                archive.write(path, path.relative_to(site.home))
        expected = {"token": token, "rows": exported_rows(site, scratch), "captions": {}}
        expected["events"] = events_of(site, scratch)
        server = site.serve("--no-workers")
        with api_of(site, token) as api:
            expected["counts"] = {each: api.get(f"{each}/").json()["count"] for each in LISTS}
        expected["studies"] = [[*each, ratings_of(site, token, *each)] for each in studies.items()]
        kill_tree(server)
        encoder = sounds.tiny_encoder(scratch / "tiny-random-whisper")
        for model, features in (("gru", "lms128"), ("attention", encoder)):
            folder = release / model
            site.call("tests.releases.filling.train", features=features, out=str(folder))
            expected["captions"][model] = captions_by(folder, scratch)
    text = json.dumps(expected, ensure_ascii=False, indent=1)
    (release / "expected.json").write_text(text + "\n", encoding="utf-8")


if __name__ == "__main__":
    main()
