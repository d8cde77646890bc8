"""The paths that large projects take, with their thresholds lowered."""

import pytest

from annotation import corpus, corpus_queries, spools
from annotation.dataset import overview
from annotation.dataset.selection import select
from annotation.exporting import bundles, layouts
from annotation.exporting.actions import captions_file, open_dataset
from annotation.supervision.clip_changes import change_clips
from captioning.models import Snapshot, SnapshotClip
from captioning.snapshots import freezing
from captioning.snapshots.freezing import take_snapshot
from earmark.progress import no_progress
from projects.jobs.attempts import JobStopped
from tests.factories import client_of, make_caption, make_clip

PAGE = "/p/ward/dataset/"


@pytest.fixture
def clips(project):
    made = [make_clip(project, f"{7 * n % 11}.wav", seconds=0.1) for n in range(11)]
    for n, clip in enumerate(made * 2):
        make_caption(clip, f"Sound {n} of {n % 3}", answers={"sounds": f"rain, tone {n % 2}"})
    return made


@pytest.fixture
def as_if_large(monkeypatch):
    def lower():
        monkeypatch.setattr(corpus, "CLIPS_IN_MEMORY", 2)
        monkeypatch.setattr(spools, "BLOCK", 3)
        monkeypatch.setattr(spools, "ROWS_SORTED_AT_ONCE", 4)
        monkeypatch.setattr(corpus_queries, "BATCH", 3)
        monkeypatch.setattr(freezing, "BATCH", 4)
        monkeypatch.setattr(layouts, "_ROWS_AT_ONCE", 5)
        monkeypatch.setattr(overview, "MOST_ROWS_WITHOUT_A_JOB", 5)

    return lower


def test_batches_and_temporary_files_change_no_result(admin, clips, as_if_large):
    def results():
        snapshot = take_snapshot(actor=admin)
        dataset = open_dataset(actor=admin, layout="csv", snapshot=1)
        files = [captions_file(actor=admin, layout=key) for key in layouts.LAYOUTS if key != "xlsx"]
        figures = select(admin.project).compute().as_json()
        found = snapshot.digest, snapshot.splits, dataset.card(dataset.corpus), files, figures
        snapshot.delete()
        return found

    expected = results()
    admin.project.clips.update(split="")
    as_if_large()
    assert isinstance(corpus_queries.read_corpus(admin.project).clips, spools.Spool)
    assert results() == expected


def test_a_snapshot_shows_only_once_it_is_whole(admin, clips, as_if_large):
    def stop(stage, done, total):
        assert (SnapshotClip.objects.count(), admin.project.snapshots.count()) == (4, 0)
        raise JobStopped

    as_if_large()
    with pytest.raises(JobStopped):
        take_snapshot(actor=admin, progress=stop)
    assert not Snapshot.with_hidden.exists()
    assert take_snapshot(actor=admin).splits == {"train": 10, "dev": 1}


def test_a_job_counts_for_the_page_and_again_after_a_change(admin, clips, as_if_large, run_jobs):
    client = client_of(admin)
    at_once = client.get(PAGE).text.partition('class="verdict"')[2]
    as_if_large()
    assert all("<progress" in client.get(PAGE).text for _ in range(2))
    assert len(run_jobs()) == 1
    assert client.get(PAGE).text.partition('class="verdict"')[2] == at_once

    make_caption(clips[0], "One more")
    assert "22 captions" in client.get(PAGE).text
    client.post(PAGE)
    run_jobs()
    assert "23 captions" in client.get(PAGE).text
    change_clips(actor=admin, clips=admin.project.clips.filter(pk=clips[0].pk), change="exclude")
    client.get(PAGE)
    run_jobs()
    assert "20 captions" in client.get(PAGE).text


def test_an_audiofolder_keeps_to_the_hubs_limits(admin, clips, tmp_path, monkeypatch):
    monkeypatch.setattr(bundles, "FILES_IN_A_FOLDER", 4)
    admin.project.captions.update(language="pt-br")
    folder = tmp_path / "out"
    open_dataset(actor=admin, layout="audiofolder", with_audio=True).write_folder(
        folder, no_progress
    )
    assert [len(list(folder.glob(f"train/{sub}*.wav"))) for sub in ("", "001/", "002/")] == [
        4,
        4,
        3,
    ]
    assert (folder / "train/metadata.jsonl").read_text().count('"file_name": "002/') == 6
    assert "language:\n- pt\nlanguage_bcp47:\n- pt-br\n" in (folder / "README.md").read_text()


def test_an_export_reads_its_temporary_file_for_its_rows_and_for_its_card(
    admin, clips, as_if_large, monkeypatch
):
    as_if_large()
    read, load = [], corpus._from_values
    monkeypatch.setattr(corpus, "_from_values", lambda row: read.append(row) or load(row))
    dataset = open_dataset(actor=admin, layout="csv")
    dataset.one_file()
    dataset.warnings(as_one_file=True)
    dataset.card(dataset.corpus)
    assert len(read) == 2 * len(clips)
