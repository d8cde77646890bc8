import subprocess
import sys

import httpx
import pytest

from tests.catalogues import PACKAGES
from tests.sites import ROOT


@pytest.mark.slow
def test_the_wheel_serves_styled_pages_in_chinese_outside_the_checkout(site, tmp_path):
    installed = tmp_path / "installed"
    pip = [sys.executable, "-m", "pip", "install", "--quiet", "--no-deps", "--no-build-isolation"]
    subprocess.run([*pip, "--target", installed, ROOT], check=True, capture_output=True)
    assert (installed / "bin" / "earmark").exists()
    assert not (installed / "tests").exists()
    tracked = subprocess.check_output(["git", "ls-files", *PACKAGES], cwd=ROOT, text=True).split()
    assert [name for name in tracked if not (installed / name).exists()] == []
    site.env |= {"PYTHONPATH": str(installed), "PYTHONSAFEPATH": "1"}
    site.serve("--no-workers")
    with httpx.Client(base_url=site.url, headers={"Accept-Language": "zh-CN"}) as browser:
        assert "没有密码？" in browser.get("/sign-in/").text
        for name in ("earmark.css", "player/player.js", "studies/studies.css"):
            assert browser.get(f"/static/{name}").status_code == 200
