"""`support` on pages, in reports and in the command. The captions are generated."""

import csv
import json

import pytest
from click.testing import CliRunner
from django.urls import reverse

from captioning.snapshots.freezing import take_snapshot
from earmark.tables import csv_text
from evaluation.reports.actions import start_report
from evaluation.scoring.leaderboards import score_snapshot
from tests.earmark.metrics.test_support import STREET, model  # noqa: F401
from tests.evaluation.scoring.boards import add, body, rows_of
from tests.factories import client_of, make_clip
from webapp.cli import main

pytestmark = [pytest.mark.slow, pytest.mark.usefixtures("model")]

REFERENCES = {
    "rain.wav": ["Rain falls and thunder rumbles.", "Thunder booms in heavy rain."],
    "street.wav": STREET,
}
CAPTIONS = {
    "rain.wav": "Rain falls <on> a Dog",
    "street.wav": "Cars pass, people talk and dogs bark",
}
CAVEAT = "knows the references, not the audio"


def test_pages_and_the_report_underline_inventions_and_list_the_commonest(admin, run_jobs):
    for name, captions in REFERENCES.items():
        make_clip(admin.project, name, media=False, captions=captions, split="dev")
    snapshot = take_snapshot(actor=admin)
    board = score_snapshot(actor=admin, snapshot=snapshot, metrics=["bleu", "support"])
    add(admin, "mine", CAPTIONS)
    report = start_report(actor=admin, leaderboard=board)
    run_jobs()

    client = client_of(admin)
    leaderboard = client.get(board.get_absolute_url()).text
    clips = client.get(reverse("scoring:clips", args=["ward", board.pk])).text
    written = body(client.get(reverse("reports:page", args=["ward", report.pk]))).decode()
    for page in (clips, written):
        assert "Rain falls &lt;on&gt; a <mark>Dog</mark></p>" in page
        assert ">thunder</span>" in page
    for page in (leaderboard, written):
        assert "dog (2)" in page
        assert "thunder (1)" in page
    assert all(CAVEAT in page for page in (leaderboard, clips, written))

    rows = rows_of(client.get(reverse("scoring:clips-csv", args=["ward", board.pk])))
    rain = {row["kind"]: row for row in rows if row["file_name"] == "rain.wav"}
    assert (rain["system"]["unsupported"], rain["human"]["unsupported"]) == ("Dog", "")


def test_the_command_names_the_words_and_ranks_nothing(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    references = [(name, each) for name, captions in REFERENCES.items() for each in captions]
    (tmp_path / "labels.csv").write_text(csv_text(["file_name", "caption"], references))
    (tmp_path / "mine.csv").write_text(csv_text(["file_name", "caption"], CAPTIONS.items()))
    arguments = ["score", "labels.csv", "--candidates", "mine.csv", "--metrics", "support"]

    printed = " ".join(CliRunner().invoke(main, arguments).stdout.split())
    for text in ("None of these metrics ranks systems.", "Omissions ↓", "dog (2)", CAVEAT):
        assert text in printed

    done = CliRunner().invoke(main, [*arguments, "--per-clip", "out.csv", "--json"])
    result = json.loads(done.stdout)
    assert list(result["candidates"]) == ["support", "omissions"]
    assert result["commonest"]["mine"]["unsupported"][0] == {"word": "dog", "clips": 2}
    with (tmp_path / "out.csv").open(encoding="utf-8-sig") as stream:
        rain, street = csv.DictReader(stream)
    assert (rain["unsupported"], rain["omitted"]) == ("Dog", "thunder")
    assert set(street["unsupported"].split("|")) == {"dogs", "bark"}
