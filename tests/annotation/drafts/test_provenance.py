"""A caption keeps its draft and captioner in exports, imports, translations and snapshots."""

import pytest

from annotation.corpus import CaptionRecord, ClipRecord, Corpus
from annotation.exporting.layouts import LAYOUTS
from annotation.exporting.writing import Dataset
from annotation.importing.actions import undo_import
from annotation.importing.pipeline import import_paths
from annotation.models import Export
from annotation.translation.pairs import correct_translation
from captioning.snapshots.freezing import take_snapshot
from earmark.files.labels import read_labels
from tests.annotation.exporting.test_round_trip import written
from tests.factories import make_caption, make_clip

DRAFTED = {"draft": '=A cat, "far" away.', "drafted_by": "qwen"}
COLUMNS = ("text", "draft", "drafted_by")


@pytest.fixture
def caption(project):
    clip = make_clip(project, "a.wav", media=False, captions=["A dog growls."], split="dev")
    return make_caption(clip, "A dog, far away.", **DRAFTED)


@pytest.mark.parametrize("layout", [name for name in LAYOUTS if LAYOUTS[name].has_drafts])
def test_an_export_reads_back_with_its_drafts(tmp_path, layout):
    plain = CaptionRecord("A dog growls.", "en", [])
    drafted = CaptionRecord("A dog, far away.", "en", [], **DRAFTED)
    path = tmp_path / f"labels{LAYOUTS[layout].suffix}"
    path.write_bytes(written(Corpus([ClipRecord(1, "a.wav", [plain, drafted])]), layout))
    assert [(x.caption, x.draft, x.drafted_by) for x in read_labels(path).labels] == [
        ("A dog growls.", "", ""),
        ("A dog, far away.", *DRAFTED.values()),
    ]


def test_an_export_without_drafts_has_no_columns_for_them():
    corpus = Corpus([ClipRecord(1, "a.wav", [CaptionRecord("A dog growls.", "en", [])])])
    assert b"draft" not in written(corpus, "csv")


def test_a_column_called_draft_can_be_a_files_captions(tmp_path):
    path = tmp_path / "drafts.csv"
    path.write_text("file_name,draft\na.wav,A dog barks twice.\nb.wav,Rain falls on a roof.\n")
    labels = read_labels(path, candidates=True).labels
    assert [label.caption for label in labels] == ["A dog barks twice.", "Rain falls on a roof."]


def test_another_project_imports_the_drafts(project, caption, outsider, tmp_path):
    path = tmp_path / "labels.csv"
    path.write_bytes(Dataset(Export(project=project, layout="csv")).one_file())
    import_paths(actor=outsider, paths=[path])
    assert {*outsider.project.captions.values_list(*COLUMNS)} == {
        *project.captions.values_list(*COLUMNS)
    }


def test_an_import_adds_a_missing_draft_and_undoing_removes_it(project, admin, tmp_path, run_jobs):
    make_clip(project, "a.wav", media=False, captions=["A dog growls."])
    path = tmp_path / "labels.csv"
    path.write_text("file_name,caption,draft,drafted_by\na.wav,A dog growls.,A cat growls.,qwen\n")
    batch, _ = import_paths(actor=admin, paths=[path])
    assert project.captions.values_list(*COLUMNS).get() == (
        "A dog growls.",
        "A cat growls.",
        "qwen",
    )
    undo_import(actor=admin, batch=batch)
    run_jobs()
    assert project.captions.values_list(*COLUMNS).get() == ("A dog growls.", "", "")


def test_a_layout_without_drafts_warns_and_the_card_counts_them(project, caption):
    dataset = Dataset(Export(project=project, layout="clotho"))
    assert "cannot say which" in str(dataset.warnings(as_one_file=True)[-1])
    assert "| qwen | 1 |" in dataset.card(dataset.corpus)


def test_a_snapshot_keeps_the_drafts_also_of_translations(admin, caption):
    correct_translation(actor=admin, original=caption, language="zh", text="远处有狗", answers={})
    (clip,) = take_snapshot(actor=admin).corpus().clips
    assert [(c.language, c.drafted_by) for c in clip.captions] == [
        ("en", ""),
        ("en", "qwen"),
        ("zh", "qwen"),
    ]
    assert clip.captions[1].draft == DRAFTED["draft"]


def test_drafts_change_the_digest_only_of_data_that_has_them(project, admin, caption):
    with_drafts = take_snapshot(actor=admin).digest
    project.captions.update(draft="", drafted_by="")
    as_released = "3830cf1fa9d5e86e2e76fe79e7787a742032b0d2bb40f862d205a7bb3e2f6a68"
    assert with_drafts != take_snapshot(actor=admin).digest == as_released
