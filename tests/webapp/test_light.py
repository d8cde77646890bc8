"""Collecting, scoring, a study and a report, in an environment without torch."""

import os
import re

import httpx
import pytest
from django.conf import settings

from tests.evaluation.comparing.inputs import as_candidates, write_recordings, write_systems
from tests.factories import write_tone
from tests.sites import Site, wait_until

pytestmark = pytest.mark.skipif(
    "EARMARK_LIGHT_PYTHON" not in os.environ, reason="runs in `make test-light`"
)
CSRF = settings.CSRF_COOKIE_NAME


def test_all_but_models_works_and_those_say_how_to_install_them(tmp_path):
    with Site(tmp_path / "home") as site:
        site.python = os.environ["EARMARK_LIGHT_PYTHON"]
        site.run("demo")
        admin, rater = (site.api("demo", role, role) for role in ("admin", "rater"))
        timed = site.api("demo-timed", "timekeeper", "admin")
        site.serve()
        assert timed.get("leaderboards/").json()["results"][0]["is_current"]
        assert rater.get(rater.post("assignments/").json()["clip"]["audio_url"]).is_success
        assert admin.get("studies/1/analysis/").json()["all"]["comparisons"]
        assert "Automatic scores" in admin.get("reports/1/page/").text

        site.run("export", "demo", labels := tmp_path / "labels.csv")
        metrics = ("--metrics", "bleu,cider_d,semantic", "--language", "en", "--with-generated")
        scores = site.run("score", labels, *metrics)
        assert "CIDEr-D" in scores.stdout
        assert "make run" in scores.stdout

        job = f"jobs/{admin.post('runs/', json={'model': 'gru'}).json()['job']['id']}/"
        assert "make run" in wait_until(lambda: admin.get(job).json()["error"])
        refusal = site.run("caption", tmp_path, write_tone(tmp_path / "a.wav"), check=False)
        assert (refusal.returncode, "make run" in refusal.stderr) == (1, True)


def test_one_command_leads_to_a_vote_and_a_report(tmp_path):
    audio, files = write_recordings(tmp_path / "audio", 4), write_systems(tmp_path, 4)
    with (
        Site(tmp_path / "home") as site,
        httpx.Client(follow_redirects=True, timeout=60) as listener,
    ):
        site.python = os.environ["EARMARK_LIGHT_PYTHON"]
        command = ["compare", audio, *as_candidates(files), "--port", site.port]
        site.start(*command)
        link = wait_until(lambda: re.search(r"For listeners: (\S+)", site.log.read_text()), 120)[1]
        listener.get(link)
        listener.post(link, data={"name": "Mei", "csrfmiddlewaretoken": listener.cookies[CSRF]})
        listener.headers["X-CSRFToken"] = listener.cookies[CSRF]
        sheet = listener.post(f"{site.url}/api/v1/projects/audio/sheets/").json()
        assert listener.get(sheet["clip"]["audio_url"]).is_success
        scores = dict(
            zip([each["id"] for each in sheet["captions"]], ["better", "worse"], strict=True)
        )
        assert listener.put(site.url + sheet["ratings_url"], json={"scores": scores}).is_success

        assert site.json(*command)["link"] == link  # It finds the server, and returns.
        assert site.json("study", "close", "audio", 1)["ratings"] == 1
        admin = site.api("audio", "Ada", "admin")
        job = f"jobs/{admin.post('reports/', json={'study': 1}).json()['id']}/"
        done = wait_until(lambda: admin.get(job).json()["result"], 120, every=0.5)
        report = admin.get(f"reports/{done['report']}/page/").text
        assert ("shared link" in report, "human" in report.lower()) == (True, False)
