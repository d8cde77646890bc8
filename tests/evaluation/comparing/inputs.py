"""Generated recordings, and files of captions for them."""

import csv

from tests.evaluation.studies.judging import items_of
from tests.factories import write_tone

SOUNDS = ["dog", "engine", "bell", "river", "crowd", "drum", "kettle", "saw", "owl", "piano"]


def write_recordings(folder, count, seconds=0.3):
    folder.mkdir(parents=True)
    for number in range(count):
        write_tone(folder / f"{number}.wav", seconds, hertz=200 + 11 * number)
    return folder


def write_captions(path, template, count, header=("file_name", "caption_predicted")):
    """A row for each recording. `template` has {} for its sound, and | between captions."""
    path.parent.mkdir(exist_ok=True)
    with path.open("w", newline="", encoding="utf-8") as file:
        rows = (
            [f"{n}.wav", *template.replace("{}", SOUNDS[n % 10]).split("|")] for n in range(count)
        )
        csv.writer(file).writerows([header, *rows])
    return path


def write_systems(folder, count):
    templates = {"a": "a {} sounds nearby", "b": "some {} is heard", "c": "noise like a {}"}
    return [write_captions(folder / f"{name}.csv", own, count) for name, own in templates.items()]


def write_references(folder, count):
    header = ("file_name", "caption_1", "caption_2")
    return write_captions(folder / "truth.csv", "a loud {} sounds|the {} is close", count, header)


def as_candidates(files):
    return [word for file in files for word in ("--candidates", str(file))]


def first_wins(sheet, item):
    """A careful listener who prefers the system that comes first in the alphabet."""
    shown = items_of(sheet).values()
    best = min(shown, key=lambda each: (each.study_clip_id != sheet.study_clip_id, each.system))
    return "better" if item == best else "worse"
