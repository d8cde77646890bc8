import csv
import time

import pytest
from click.testing import CliRunner

from tests.audio_service import audio_service  # noqa: F401
from tests.factories import write_tone
from webapp.cli import main


@pytest.fixture
def service(audio_service):  # noqa: F811
    return audio_service


@pytest.fixture
def tones(tmp_path):
    """Makes a folder of generated tones, each named for its pitch."""

    def make(count, seconds=0.1):
        folder = tmp_path / "tones"
        folder.mkdir()
        for hertz in range(1000, 1000 + 10 * count, 10):
            write_tone(folder / f"{hertz}.wav", seconds, hertz)
        return folder

    return make


@pytest.fixture
def caption(tmp_path):
    """Runs `earmark caption`. The result's `rows` is the table that it wrote, or None."""

    def run(*arguments):
        out = tmp_path / "out.csv"
        out.unlink(missing_ok=True)
        arguments = ["caption", "--out", *map(str, [out, *arguments])]
        result = CliRunner().invoke(main, arguments, catch_exceptions=False)
        lines = out.read_text("utf-8-sig").splitlines() if out.exists() else None
        result.rows = lines and list(csv.reader(lines[1:]))
        return result

    return run


@pytest.fixture
def no_waits(monkeypatch):
    monkeypatch.setattr(time, "sleep", lambda seconds: None)
