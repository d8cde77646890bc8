import csv
import io
import json
import zipfile

import pytest

from annotation.exporting.actions import captions_file, open_dataset
from annotation.exporting.timed_layouts import ALL_LAYOUTS
from annotation.privacy import make_private
from earmark.errors import InputError
from earmark.progress import no_progress
from projects.models import Project
from tests.annotation.timed.rating import EVENTS, make_timed_clip
from tests.factories import make_caption

ODD = [{"caption": '=1+1, "<b>" -->\t雨\n\n声', "spans": [[1.25, 2.5]]}]


@pytest.fixture
def dataset(project):
    yard = make_timed_clip(project, "out/yard.wav", split="train")
    make_caption(yard, "A wet yard", events=EVENTS)
    make_caption(yard, "", events=ODD)
    make_timed_clip(project, "quiet.wav", split="dev", captions=["Nothing happens"])


def zipped(admin, layout):
    open_dataset(actor=admin, layout=layout).write_zip(file := io.BytesIO(), no_progress)
    with zipfile.ZipFile(file) as archive:
        return {name: archive.read(name) for name in archive.namelist()}


def test_events_have_a_row_for_each_span(dataset, admin):
    text = captions_file(actor=admin, layout="events")[1].decode("utf-8-sig")
    header, *rows = (row[:6] for row in csv.reader(io.StringIO(text)))
    assert header == ["file_name", "onset", "offset", "caption", "event", "rater"]
    assert rows == [
        ["out/yard.wav", "0.5", "2.0", "A dog barks", "1", "#1"],
        ["out/yard.wav", "3.0", "4.0", "A dog barks", "1", "#1"],
        ["out/yard.wav", "0.0", "11.0", "Rain falls", "2", "#1"],
        ["out/yard.wav", "1.25", "2.5", "'" + ODD[0]["caption"], "3", "#2"],
    ]
    assert b"Nothing happens" in zipped(admin, "events")["captions_without_events.csv"]


def test_audacity_and_webvtt_have_a_file_for_each_clip_and_rater(dataset, admin):
    assert zipped(admin, "audacity")["labels/en/#2/out/yard.txt"].decode() == (
        '1.250000\t2.500000\t=1+1, "<b>" --> 雨 声\n'
    )
    assert zipped(admin, "webvtt")["labels/en/#1/out/yard.vtt"].startswith(
        b"WEBVTT\n\n00:00:00.000 --> 00:00:11.000\nRain falls\n\n00:00:00.500"
    )
    assert captions_file(actor=admin, layout="webvtt")[0].endswith(".zip")


def test_audiofolder_nests_events_if_every_split_has_some(project, dataset, admin):
    def first_events():
        return json.loads(zipped(admin, "audiofolder")["train/metadata.jsonl"].splitlines()[0])

    assert json.loads(first_events()["events"]) == EVENTS
    project.clips.update(split="train")
    assert first_events()["events"] == EVENTS


def test_a_layout_without_events_says_so_and_has_no_empty_caption(dataset, admin):
    export = open_dataset(actor=admin, layout="clotho")
    assert export.one_file().splitlines()[0] == b"file_name,caption_1"
    assert "cannot hold events" in str(export.warnings(as_one_file=True))


@pytest.mark.parametrize("layout", sorted(ALL_LAYOUTS.keys() - {"xlsx"}))
def test_a_private_clips_events_never_leave(project, dataset, admin, layout):
    make_private(project.clips.get(name="out/yard.wav"))
    assert not any(b"dog" in content for content in zipped(admin, layout).values())


def test_only_a_timed_project_has_timed_layouts(project, admin):
    admin.project = Project(pk=project.pk)
    with pytest.raises(InputError, match="not timed"):
        open_dataset(actor=admin, layout="events")
