import pytest

from annotation.corpus_queries import read_corpus
from annotation.dataset.statistics import describe
from annotation.importing.report import Outcome
from earmark.text.tokens import spaced_words
from tests.annotation.importing.batches import captions_of, counts, details, everything, put, run
from tests.factories import make_clip
from tests.shared import shared

TABLE = "file_name,caption,scene\na.wav,Rain,roof\na.wav,Rain,roof\nb.wav,,\n"


@pytest.mark.slow
def test_the_hospital_data(admin, project):
    _, report = run(admin, shared("hospital/hospital_cn_all.csv"), language="zh")
    assert (project.clips.count(), project.captions.count()) == (3709, 11120)
    assert project.captions.order_by("pk").first().answers["sounds"] == "人声，纸张摩擦声。"
    assert counts(report)["skipped"] == 6
    for text, words in project.captions.order_by("pk").values_list("text", "words")[::200]:
        assert words == spaced_words(text)

    run(admin, shared("hospital/hospital_en.csv"), language="en")
    assert (project.clips.count(), project.captions.filter(language="en").count()) == (3709, 11107)

    # The same captions again, now with their splits and tokens: the paper's Table 3.
    _, report = run(admin, shared("hospital/train_cn.json"), shared("hospital/dev_cn.json"))
    assert counts(report)["caption_present"] == 11120
    splits = describe(read_corpus(project).clips, "zh", tokenizer="given", questions=[]).splits
    assert {
        name: (row.clips, round(row.mean_tokens, 2), row.max_tokens, row.min_tokens)
        for name, row in splits.items()
    } == {"train": (3337, 11.14, 48, 1), "dev": (371, 11.2, 54, 1)}


def test_the_same_file_twice_changes_nothing_and_equal_captions_stay_two(admin, project, tmp_path):
    folder = put(tmp_path / "in", {"labels.csv": TABLE, "a.wav": 0.2})
    run(admin, folder)
    assert captions_of(project) == [("a.wav", "en", "Rain")] * 2
    before = everything(project)
    _, report = run(admin, folder, folder / "labels.csv")
    assert everything(project) == before
    assert not {"clip_added", "caption_added", "recording_added"} & counts(report).keys()


def test_a_caption_that_was_edited_does_not_come_back(admin, project, tmp_path):
    folder = put(tmp_path / "in", {"labels.csv": "file_name,caption\na.wav,Rian\n"})
    run(admin, folder)
    for text in ("Rain", "Rain falls"):
        project.captions.get().revise(text=text, answers={}, by=admin)
    run(admin, folder)
    assert captions_of(project) == [("a.wav", "en", "Rain falls")]


def test_a_table_that_gives_no_captions_names_the_columns_that_might(admin, tmp_path):
    _, report = run(admin, put(tmp_path / "in", {"a.csv": "file,Notes,license\na.wav,Rain,CC0\n"}))
    assert details(report, "warning")[0].endswith("say so: Notes.")


def test_a_short_first_row_without_a_header_is_no_title(admin, project, tmp_path):
    folder = put(tmp_path / "in", {"a.csv": "a.wav,Rain,\nb.wav,Wind,Gusts\n"})
    run(admin, folder, columns={"*": {"1": "file_name", "2": "caption", "3": "caption"}})
    assert [text for *_, text in captions_of(project)] == ["Rain", "Gusts", "Wind"]


def test_an_exports_name_tells_any_language(admin, project, tmp_path):
    table = "file_name,caption_1\na.wav,Regen\n"
    files = {"clotho_captions_train_de.csv": table, "clotho_captions_my_dev.csv": table}
    run(admin, put(tmp_path / "in", files))
    assert [language for _, language, _ in captions_of(project)] == ["de", "en"]


def test_files_of_two_raters_who_wrote_the_same(admin, project, tmp_path):
    for rater in ("r1", "r2", "r1"):
        put(tmp_path, {"labels.csv": f"file_name,caption,rater\na.wav,Rain,{rater}\n"})
        run(admin, tmp_path / "labels.csv")
    assert sorted(project.captions.values_list("given_rater", flat=True)) == ["r1", "r2"]


def test_a_preview_stores_nothing_and_foretells_the_import(admin, project, tmp_path, settings):
    files = {"labels.csv": TABLE, "copy.csv": TABLE, "audio/a.wav": 0.2, "long.wav": 5.5}
    folder = put(tmp_path / "in", files)
    _, preview = run(admin, folder, dry_run=True, cut=2)
    assert everything(project) == [[], [], []]
    assert not project.imports.exists() and not settings.MEDIA_ROOT.exists()
    _, report = run(admin, folder, cut=2)
    assert list(preview.lines(*Outcome)) == list(report.lines(*Outcome))
    assert counts(report) == {
        **{"clip_added": 5, "recording_added": 4, "caption_added": 2, "caption_present": 2},
        **{"skipped": 2, "without_media": 1, "without_labels": 3},
    }


def test_a_preview_knows_the_captions_that_came_before_their_recording(admin, tmp_path):
    run(admin, put(tmp_path / "labels", {"labels.csv": TABLE}))
    folder = put(tmp_path / "audio", {"a.wav": 0.2, "b.wav": 0.2})
    for dry_run in (True, False):
        _, report = run(admin, folder, dry_run=dry_run)
        assert [line.clip for line in report.lines(Outcome.WITHOUT_LABELS)] == ["b.wav"]


def test_other_spellings_match_and_doubtful_ones_are_listed(admin, project, tmp_path):
    for name in (" one.wav", "audio/two.wav", "three.mp4", "x/four.wav", "y/four.wav"):
        make_clip(project, name, seconds=0.1)
    rows = "".join(f"{name}.wav,{name}\n" for name in ("one", "other/two", "three", "four"))
    _, report = run(admin, put(tmp_path / "in", {"labels.csv": f"file_name,caption\n{rows}"}))
    assert [name for name, *_ in captions_of(project)] == [" one.wav", "audio/two.wav", "three.mp4"]
    [line] = report.lines("ambiguous")
    assert (line.row, line.detail) == (5, "four.wav could be any of: x/four.wav, y/four.wav.")
    assert project.clips.count() == 5


def test_names_that_differ_by_a_space_stay_apart_when_both_exist(admin, project, tmp_path):
    files = {
        " a.wav": 0.1,
        "a.wav": 0.1,
        "labels.csv": "file_name,caption\n a.wav,one\na.wav,two\n",
    }
    run(admin, put(tmp_path / "in", files))
    assert captions_of(project) == [(" a.wav", "en", "one"), ("a.wav", "en", "two")]


def test_labels_in_two_folders_are_two_clips(admin, project, tmp_path):
    for split in ("train", "dev"):
        run(admin, put(tmp_path / split, {"x.csv": f"file_name,caption\n{split}/1.wav,Rain\n"}))
    assert project.clips.count() == 2


def test_an_audiofolder_names_the_files_beside_it(admin, project, tmp_path):
    for split in ("train", "test"):
        files = {"1.wav": 0.1, "metadata.csv": f"file_name,text\n1.wav,{split}\n"}
        put(tmp_path / "in" / split, files)
    run(admin, tmp_path / "in")
    assert sorted(project.captions.values_list("clip__name", "clip__split", "text")) == [
        ("test/1.wav", "test", "test"),
        ("train/1.wav", "train", "train"),
    ]


def test_a_lone_file_called_test_is_no_split(admin, project, tmp_path):
    run(admin, put(tmp_path / "in", {"test.csv": TABLE}))
    assert set(project.clips.values_list("split", "split_is_given")) == {("", False)}


def test_a_column_wins_over_the_form(admin, project, tmp_path):
    run(admin, put(tmp_path / "in", {"labels.csv": TABLE}), scene="ward", split="dev")
    assert sorted(project.clips.values_list("name", "scene__name", "split")) == [
        ("a.wav", "roof", "dev"),
        ("b.wav", "ward", "dev"),
    ]


def test_captions_in_the_wrong_language_are_pointed_out(admin, tmp_path):
    _, report = run(
        admin, put(tmp_path / "in", {"a.csv": "file,caption\na.wav,雨声\n"}), dry_run=True
    )
    assert "do not look like it" in details(report, "warning")[0]


def test_a_file_without_a_header_keeps_its_first_row(admin, project, tmp_path):
    folder = put(tmp_path / "in", {"a.csv": "a.wav,Rain\nb.wav,Wind\n"})
    run(admin, folder, columns={"*": {"1": "file_name", "2": "caption"}})
    assert captions_of(project) == [("a.wav", "en", "Rain"), ("b.wav", "en", "Wind")]


@pytest.mark.slow
def test_clotho_keeps_its_credits(admin, project):
    _, report = run(admin, shared("clotho"))
    assert (counts(report)["recording_added"], counts(report)["without_media"]) == (12, 1033)
    clip = project.clips.get(name="Radio Garble.wav")
    assert (clip.author, clip.open_slots, clip.captions.count()) == ("Benboncan", 3, 5)
    assert clip.licence.endswith("/by/3.0/") and clip.source.endswith("/80399") and clip.offset
