"""Collecting, scoring, a study and a report, in an environment without torch."""

import os

import pytest

from tests.factories import write_tone
from tests.sites import Site, wait_until

pytestmark = pytest.mark.skipif(
    "EARMARK_LIGHT_PYTHON" not in os.environ, reason="runs in `make test-light`"
)


def test_all_but_models_works_and_those_say_how_to_install_them(tmp_path):
    with Site(tmp_path / "home") as site:
        site.python = os.environ["EARMARK_LIGHT_PYTHON"]
        site.run("demo")
        admin, rater = (site.api("demo", role, role) for role in ("admin", "rater"))
        site.serve()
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
