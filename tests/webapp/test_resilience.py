"""Things that go wrong around a running site: the broker, the disk and the server itself."""

import os
from contextlib import ExitStack

import psutil
import pytest

from tests import services
from tests.sites import Site, free_port, wait_until


def captioned_project(site, tmp_path):
    labels = tmp_path / "labels.csv"
    labels.write_text("file_name,caption\na.wav,A door slams.\nb.wav,A cat purrs.\n")
    site.run("project", "create", "ward", "--language", "en")
    site.run("import", "ward", labels)
    return site.api("ward", "admin", "admin")


def outcome(admin, response):
    assert response.status_code == 202, response.text
    url = f"jobs/{response.json()['id']}/"
    wait_until(lambda: admin.get(url).json()["finished_at"], 90)
    return admin.get(url).json()


@pytest.mark.parametrize("ending", ["terminate", "kill"])
def test_workers_run_jobs_and_end_with_their_server(site, ending):
    site.run("project", "create", "ward", "--language", "en")
    admin = site.api("ward", "admin", "admin")
    server = site.serve()
    job = outcome(admin, admin.post("snapshots/", json={}))
    assert job["error"] == "There are no captioned clips to put in a snapshot."
    assert f"[job={job['id']}]" in site.log.read_text()
    workers = psutil.Process(server.pid).children()
    assert len(workers) == 2

    def have_ended():
        return all(not w.is_running() or w.status() == psutil.STATUS_ZOMBIE for w in workers)

    getattr(server, ending)()
    wait_until(have_ended, 30)
    assert "Traceback" not in site.log.read_text()


@pytest.mark.skipif("REDIS_URL" not in os.environ, reason="runs in `make test-deployed`")
def test_a_job_started_while_redis_is_away_runs_once_it_is_back(tmp_path):
    port = free_port()
    with ExitStack() as first_life, Site(tmp_path / "home") as site:
        site.env["REDIS_URL"] = first_life.enter_context(services.redis(port))
        admin = captioned_project(site, tmp_path)
        site.serve()
        assert outcome(admin, admin.post("snapshots/", json={}))["state"] == "done"
        first_life.close()
        started = admin.post("snapshots/", json={})
        with services.redis(port):
            assert outcome(admin, started)["state"] == "done"
