"""Timed files in and out of a project."""

import json

import pytest

from annotation.dataset.selection import select
from annotation.exporting.actions import open_dataset
from annotation.exporting.timed_layouts import TIMED_LAYOUTS
from annotation.importing import actions
from annotation.importing.undoing import revert_import
from annotation.supervision.review import decide
from earmark.progress import no_progress
from projects.models import Member, Project
from tests.annotation.importing.batches import counts, details, everything, put, run
from tests.annotation.timed.rating import EVENTS, make_timed_clip
from tests.factories import client_of, make_caption, make_project
from tests.shared import shared

TABLE = """file_name,onset,offset,caption
yard.wav,0.5,2,A dog barks
yard.wav,0,11,Rain falls
yard.wav,3,4,A dog barks
"""


def sizes(project):
    stats = select(Project.objects.get(pk=project.pk)).compute().as_json()
    return stats["clips"], stats["captions"], stats.get("events"), stats.get("spans")


def contents(project):
    rows = project.captions.values_list("clip__name", "text", "events")
    return sorted((name, text, sorted(map(json.dumps, events))) for name, text, events in rows)


def other_project():
    return Member.operator(make_project(is_timed=True))


@pytest.mark.parametrize("layout", [*TIMED_LAYOUTS, "csv", "jsonl", "xlsx", "audiofolder"])
def test_an_export_comes_back_whole_and_adds_nothing_at_home(project, admin, layout, tmp_path):
    yard = make_timed_clip(project, "yard.wav", captions=["Only a sentence"])
    make_caption(yard, "A wet yard", events=EVENTS)
    make_caption(yard, "", events=[{"caption": '=1+1, "<b>" 雨', "spans": [[1.25, 2.5]]}])
    make_caption(make_timed_clip(project, "b.wav"), "Rain falls", events=EVENTS[1:])
    open_dataset(actor=admin, layout=layout).write_zip(path := tmp_path / "a.zip", no_progress)
    _, report = run(other := other_project(), path)
    assert not details(report, "warning")
    assert contents(other.project) == contents(project)
    assert counts(run(admin, path)[1]).get("caption_present") == 4
    assert project.captions.count() == 4


@pytest.mark.slow
@pytest.mark.parametrize("layout", ["events", "castella", "audacity"])
def test_castella_comes_in_unaided_and_survives_export(project, admin, layout, tmp_path):
    _, report = run(admin, shared("timed/castella_en_val.json"))
    assert sizes(project) == (213, 213, 352, 973)
    assert not counts(report).keys() & {"warning", "skipped", "refused"}
    open_dataset(actor=admin, layout=layout).write_folder(tmp_path / "out", no_progress)
    run(other := other_project(), tmp_path / "out")
    assert contents(other.project) == contents(project)
    if TIMED_LAYOUTS.get(layout) and TIMED_LAYOUTS[layout].per_caption:
        run(other := other_project(), tmp_path / "out" / "labels")
        assert sizes(other.project) == (178, 0, 352, 973)


def test_events_without_a_caption_come_in_once_also_after_an_edit(project, admin, tmp_path):
    run(admin, put(tmp_path, {"labels.csv": TABLE}))
    caption = project.captions.get()
    assert (caption.text, caption.events) == ("", EVENTS)
    assert sizes(project) == (1, 0, 2, 3)
    decide(actor=admin, caption=caption, decision="edit", text="A yard", events=EVENTS[:1])
    before = everything(project)
    _, report = run(admin, tmp_path)
    assert (everything(project), report.events) == (before, 0)


def test_bad_spans_are_named_and_the_rest_kept(project, admin, clip, tmp_path):
    rows = ["0,11,Rain falls", "2,11.5,Wind", "5,4,A car", "6,6,A click"]
    text = "\n".join(["file_name,onset,offset,caption", *(f"{clip.name},{row}" for row in rows)])
    _, report = run(admin, put(tmp_path, {"labels.csv": text}))
    assert project.captions.get().events == EVENTS[1:]
    named = " ".join(details(report, "skipped"))
    assert all(word in named for word in ("“Wind” from 2 to 11.5", "A car", "A click"))


def test_a_span_that_a_later_recording_is_too_short_for_adds_no_copy(project, admin, tmp_path):
    run(admin, put(tmp_path, {"labels.csv": TABLE}))
    run(admin, put(tmp_path, {"yard.wav": 4}))
    assert project.captions.count() == 1


def test_label_tracks_join_their_recordings_and_a_table_of_captions(project, admin, tmp_path):
    files = {
        "yard.wav": 3,
        "yard.txt": "0.5\t2.0\tA dog barks\n",
        "notes.txt": "Recorded in May.",
        "captions.csv": "file_name,caption\nyard.wav,A dog in a yard\n",
    }
    _, report = run(admin, put(tmp_path, files))
    assert sizes(project) == (1, 1, 1, 1)
    assert counts(report)["ignored"] == 1


def test_events_fill_a_caption_and_undoing_empties_it(project, admin, tmp_path):
    make_timed_clip(project, "yard.wav", captions=["A wet yard"])
    before = everything(project)
    rows = [{"file_name": "yard.wav", "caption": "A wet yard", "events": EVENTS}]
    batch, report = run(admin, put(tmp_path, {"labels.json": json.dumps(rows)}))
    assert (project.captions.get().events, report.spans) == (EVENTS, 3)
    revert_import(batch, no_progress)
    assert everything(project) == before


def test_two_peoples_files_stay_two_timelines(project, admin, tmp_path):
    run(admin, put(tmp_path, {"a.csv": TABLE, "b.csv": TABLE.replace("0.5", "0.6")}))
    assert sizes(project) == (1, 0, 4, 6)


def test_an_untimed_project_is_offered_both_readings(project, admin, run_jobs, tmp_path):
    Project.objects.update(is_timed=False)
    admin.project.refresh_from_db()
    batch, client = actions.create_import(actor=admin), client_of(admin)
    with (put(tmp_path, {"a.csv": TABLE}) / "a.csv").open("rb") as file:
        actions.add_file(actor=admin, batch=batch, path="a.csv", content=file, size=len(TABLE))

    def press(**fields):
        client.post(batch.get_absolute_url(), fields)
        run_jobs()
        batch.refresh_from_db()
        return client.get(batch.get_absolute_url()).text

    assert "Events of whole clips" in press(look="")
    assert batch.summary["counts"]["clip_added"] == 3
    assert "New events" in press(preview="", times="events")
    assert sizes(project) == (0, 0, None, None)
    press(start="", times="events")
    assert sizes(project) == (1, 0, 2, 3)
    revert_import(batch, no_progress)
    assert sizes(project) == (0, 0, None, None)


def test_a_timed_project_can_still_cut_at_the_times(project, admin, tmp_path):
    run(admin, put(tmp_path, {"a.csv": TABLE}), times="parts")
    assert sizes(project) == (3, 3, 0, 0)


@pytest.mark.slow
def test_the_commands_and_a_backup_keep_events(site, tmp_path):
    site.run("project", "create", "yard", "--language", "en", "--timed")
    site.run("import", "yard", put(tmp_path, {"a.csv": TABLE}) / "a.csv")
    digest = site.json("snapshot", "yard")["digest"]
    site.run("backup", tmp_path / "site.zip")
    site.run("restore", tmp_path / "site.zip", "--overwrite")
    assert site.json("stats", "yard", "--snapshot", 1)["spans"] == 3
    assert site.json("snapshot", "yard")["digest"] == digest


def test_castellas_japanese_file_comes_in_as_japanese(admin, tmp_path):
    entry = {"yid": "a", "global_caption": "イヌがほえる", "moments": []}
    run(admin, put(tmp_path, {"castella_ja_val.json": json.dumps([entry])}))
    assert admin.project.captions.get().language == "ja"
