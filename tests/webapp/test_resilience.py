"""Things that go wrong around a running site: the broker, the disk and the server itself."""

import os
import shutil
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack

import psutil
import pytest

from tests import services
from tests.crowd import ScriptedRater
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
@pytest.mark.slow
def test_workers_run_jobs_and_end_with_their_server(site, ending):
    site.run("project", "create", "ward", "--language", "en")
    admin = site.api("ward", "admin", "admin")
    server = site.serve()
    job = outcome(admin, admin.post("snapshots/", json={}))
    assert job["error"] == "There are no captioned clips to put in a snapshot."
    assert f"[job={job['id']}]" in site.log.read_text()
    if not site.env.get("REDIS_URL"):
        assert not list((site.home / "cache/broker").iterdir())  # Nothing stays to be damaged.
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


def start_rating(site, pool, tokens):
    raters = [ScriptedRater(site, token) for token in tokens]
    return raters, [pool.submit(rater.rate_all) for rater in raters]


def finish(work):
    for future in work:
        future.result()


def acknowledged(raters):
    return sorted(caption for rater in raters for caption in rater.acknowledged)


@pytest.mark.slow
def test_killing_the_server_in_mid_submit_loses_and_doubles_nothing(site):
    tokens = site.call("tests.campaign.prepare", clips=40, raters=6)
    server = site.serve("--no-workers")
    with ThreadPoolExecutor(len(tokens)) as pool:
        raters, work = start_rating(site, pool, tokens)
        for mark in (10, 50):
            wait_until(lambda mark=mark: len(acknowledged(raters)) >= mark, every=0.005)
            server.kill()
            server.wait()
            server = site.serve("--no-workers")
    finish(work)
    assert any(rater.faults for rater in raters)
    assert sorted(site.call("tests.campaign.raters_captions")) == acknowledged(raters)
    assert len(acknowledged(raters)) == 40 * 3


@pytest.fixture
def small_disk(tmp_path):
    disk = tmp_path / "disk"
    disk.mkdir()
    mount = ["mount", "-t", "tmpfs", "-o", "size=64m", "tmpfs", disk]
    if not shutil.which("mount") or subprocess.run(mount, capture_output=True).returncode:
        pytest.skip("needs the right to mount a small disk")
    yield disk
    subprocess.run(["umount", "--lazy", disk], check=True)


@pytest.mark.skipif("DATABASE_URL" in os.environ, reason="that database is on another disk")
@pytest.mark.slow
def test_a_full_disk_refuses_in_words_and_loses_nothing(small_disk, tmp_path):
    with Site(small_disk / "home") as site, ThreadPoolExecutor() as pool:
        site.log = tmp_path / "site.log"
        tokens = site.call("tests.campaign.prepare", clips=30, raters=3)
        admin = site.api("ward", "admin", "admin")
        site.serve()
        raters, work = start_rating(site, pool, tokens)
        wait_until(lambda: len(acknowledged(raters)) >= 5, every=0.005)
        ballast = small_disk / "ballast"
        with pytest.raises(OSError, match="No space left"):
            ballast.write_bytes(bytes(64 * 1024**2))
        wait_until(lambda: any(rater.faults for rater in raters))
        # A small write may still fit where the log has room.
        refused = wait_until(lambda: (sent := admin.post("snapshots/", json={})).is_error and sent)
        assert refused.status_code == 507
        assert "disk is full" in refused.json()["detail"]
        ballast.unlink()

        finish(work)
        assert {fault for rater in raters for fault in rater.faults} == {507}
        assert sorted(site.call("tests.campaign.raters_captions")) == acknowledged(raters)
        assert outcome(admin, admin.post("snapshots/", json={}))["state"] == "done"


@pytest.mark.skipif("DATABASE_URL" in os.environ, reason="that database is on another disk")
@pytest.mark.slow
def test_a_command_whose_write_fails_says_so_in_a_line(site, tmp_path):
    site.run("project", "create", "ward", "--language", "en")
    labels = tmp_path / "labels.csv"
    labels.write_text("file_name,caption\n" + "".join(f"{n},a hum\n" for n in range(3000)))
    limited = 'ulimit -f 100; exec "$@"'
    command = ["bash", "-c", limited, "-", sys.executable, "-m", "webapp", "import", "ward", labels]
    done = subprocess.run(command, env=site.env, capture_output=True, text=True)
    assert (done.returncode, "disk" in done.stderr, "Traceback" in done.stderr) == (1, True, False)
