"""Training on a real worker, which is killed."""

import json

import pytest

from tests.ml import sounds
from tests.sites import kill_tree, wait_until


@pytest.mark.slow
def test_a_run_outlives_kill_9_of_its_worker(site, tmp_path):
    folder = tmp_path / "clips"
    folder.mkdir()
    rows = ["file_name,split,caption"]
    for seed in range(4):
        for kind, text in sounds.CAPTIONS.items():
            sounds.write_sound(folder / f"{kind}{seed}.wav", kind, 0.3, seed)
            rows.append(f"{kind}{seed}.wav,{'train' if seed else 'dev'},{text}")
    (folder / "labels.csv").write_text("\n".join(rows))
    site.run("project", "create", "ward", "--language", "en")
    site.run("import", "ward", folder)
    admin = site.api("ward", "admin", "admin")
    server = site.serve()
    url = f"runs/{admin.post('runs/', json={'model': 'gru', 'epochs': 12}).json()['id']}/"

    def history():
        return admin.get(url).json()["history"]

    before = wait_until(lambda: len(epochs := history()) >= 3 and epochs, 180, every=0.02)
    kill_tree(server)
    site.serve()
    assert admin.get(url).json()["provenance"] is None
    wait_until(lambda: admin.get(url).json()["job"]["state"] == "done", 240, every=1)

    after = history()
    assert [epoch["number"] for epoch in after] == list(range(1, 13))
    assert after[:2] == before[:2]  # With their times, so they were not trained again.
    arguments = ["ward", "--model", "gru", "--epochs", 12, "--out", tmp_path / "model"]
    unbroken = site.json("train", *arguments)
    assert [epoch["loss"] for epoch in after] == [epoch["loss"] for epoch in unbroken["history"]]
    assert json.loads((tmp_path / "model" / "model.json").read_text())["format"] == 1
