"""The commands, and real workers."""

import csv

import pytest

from tests.annotation.importing.batches import put
from tests.sites import kill_tree, wait_until

ROWS = 24_000  # Enough that the import is still going when it is killed.


@pytest.mark.slow
def test_the_commands(site, tmp_path):
    site.run("project", "create", "ward", "--language", "zh")
    files = {
        "病房 1.wav": 0.2,
        "labels.csv": "file_name,caption\n病房 1.wav,=1+1\n病房 1.wav,\n".encode("gb18030"),
        "other.csv": "file_name,notes\na.wav,x\n",
    }
    done = site.run("import", "ward", put(tmp_path / "in", files), "--language", "en", check=False)
    assert done.returncode == 1 and "Traceback" not in done.stderr
    assert "It has no caption column" in done.stderr and "--leave-out in/other.csv" in done.stderr

    done = site.run("import", "ward", tmp_path / "in/labels.csv", "--language", "en")
    assert "Warning: labels.csv, row 3: the caption is empty." in done.stderr

    assert site.json("export", "ward", tmp_path / "out.csv")["captions"] == 1
    with (tmp_path / "out.csv").open(encoding="utf-8-sig") as file:
        assert [row[:4] for row in csv.reader(file)] == [
            ["file_name", "split", "language", "caption"],
            ["病房 1.wav", "", "en", "'=1+1"],
        ]
    assert "## Digest" in (tmp_path / "out.card.md").read_text(encoding="utf-8")


@pytest.mark.slow
def test_a_rater_saves_during_an_import_whose_worker_is_then_killed(site, tmp_path):
    site.run("project", "create", "ward", "--language", "en", "--no-require-listening")
    site.run("import", "ward", put(tmp_path / "in", {"first.wav": 0.2}))
    admin, rater = site.api("ward", "ann", "admin"), site.api("ward", "bo", "rater")
    server = site.serve()
    assignment = rater.post("assignments/").json()["id"]

    url = f"imports/{admin.post('imports/').json()['id']}/"
    table = "file_name,caption\n" + "".join(f"{n // 3}.wav,Rain\n" for n in range(ROWS))
    admin.post(f"{url}files/", files={"file": ("labels.csv", table)}).raise_for_status()
    job = f"jobs/{admin.post(f'{url}start/').json()['id']}/"
    wait_until(lambda: admin.get(job).json()["stage"] == "Adding labels", every=0.02)
    answers = dict.fromkeys(["sounds", "sources", "qualities", "location"], "a tone")
    work = {"answers": answers, "caption": "A tone sounds"}
    rater.put(f"assignments/{assignment}/annotation/", json=work).raise_for_status()
    kill_tree(server)

    assert 1 < site.json("export", "ward", tmp_path / "part.csv")["captions"] <= ROWS
    site.serve()
    # Left alone, the job is found by the sweep, but only after half a minute of silence.
    admin.post(f"{job}cancel/").raise_for_status()
    admin.post(f"{job}resume/").raise_for_status()
    wait_until(lambda: admin.get(job).json()["state"] not in ("queued", "running"))
    counts = admin.get(url).json()["summary"]["counts"]
    assert (counts["clip_added"], counts["caption_added"]) == (ROWS // 3, ROWS)
    assert len(admin.get("exports/captions/").text.splitlines()) == 1 + ROWS + 1
