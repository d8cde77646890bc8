"""Generated two-sound scenes with known content, made by shared/tools/scenes.py."""

import csv
import json
import subprocess
import sys
from collections import defaultdict
from pathlib import Path

from earmark.text.tokens import words
from tests.shared import SHARED

ALL_CLIPS = 3707


def scenes_tool(*arguments: object) -> str:
    command = [sys.executable, str(SHARED / "tools" / "scenes.py"), *map(str, arguments)]
    return subprocess.run(command, check=True, stdout=subprocess.PIPE, text=True).stdout


def make_scenes(folder: Path, clips: int) -> Path:
    """Scenes that are there already are kept."""
    if not (folder / "captions_en.csv").exists():
        scenes_tool("make", folder, "--clips", clips)
    return folder


def captions_of(folder: Path, split: str, language: str = "en") -> dict[Path, list[list[str]]]:
    captions = defaultdict(list)
    with (folder / f"captions_{language}.csv").open(encoding="utf-8", newline="") as file:
        for row in csv.DictReader(file):
            if row["split"] == split:
                captions[folder / "audio" / row["file_name"]].append(words(row["caption"]))
    return captions


def accuracy(folder: Path, predicted: Path) -> dict[str, float]:
    """The shares `both_sounds` and `in_order`."""
    return json.loads(scenes_tool("check", folder, predicted))
