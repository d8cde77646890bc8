"""Jobs on the real server, its embedded workers and the real broker."""

from tests.sites import wait_until


def test_a_worker_runs_a_job_and_says_why_it_failed(site):
    site.run("project", "create", "ward", "--language", "en")
    admin = site.api("ward", "admin", "admin")
    server = site.serve()
    url = f"jobs/{admin.post('snapshots/', json={}).json()['id']}/"
    wait_until(lambda: admin.get(url).json()["state"] == "failed")
    assert admin.get(url).json()["error"] == "There are no captioned clips to put in a snapshot."
    server.terminate()
    assert server.wait(20) == 0
    assert "Traceback" not in site.log.read_text()
