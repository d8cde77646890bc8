"""What a preview says is what then happens, and what is not done is said."""

import io

import pytest
from click.testing import CliRunner

from annotation.corpus_queries import read_corpus
from annotation.importing import actions
from annotation.supervision.clip_changes import change_clips
from annotation.translation.pairs import correct_translation
from tests.annotation.importing.batches import captions_of, counts, details, put, run
from tests.factories import client_of, write_tone
from webapp.commands.importing import command as import_command

LABELS = "file_name,caption\na,rain\nb,wind\n"
ANSWERS = "file_name,caption,sounds\na,rain,drops\n"


@pytest.fixture
def undo(admin, run_jobs):
    """Undoes an import through its pages. Returns the preview's page and the result's."""

    def undo(batch):
        client, page = client_of(admin), batch.get_absolute_url()
        preview = client.get(f"{page}undo/")
        client.post(f"{page}undo/")
        run_jobs()
        batch.refresh_from_db()
        assert batch.undone == preview.context["counts"]
        return preview.text, client.get(page).text

    return undo


def nonzero(batch):
    return {key: count for key, count in batch.undone.items() if count}


def languages(project):
    return read_corpus(project).languages


def test_undoing_the_first_of_two_equal_imports_deletes_nothing(admin, tmp_path, undo):
    first, second = (run(admin, put(tmp_path, {"a.csv": LABELS}) / "a.csv")[0] for _ in range(2))
    for page in undo(first):
        assert "because another import also has them: 2." in page
    assert nonzero(first) == {"clips_kept": 2, "captions_kept": 2}
    undo(second)
    assert nonzero(second) == {"clips_deleted": 2, "captions_deleted": 2}
    assert not admin.project.clips.exists()


def test_undoing_keeps_a_clip_whose_split_was_set_by_hand(admin, project, tmp_path, undo):
    batch, _ = run(admin, put(tmp_path, {"a.csv": LABELS}) / "a.csv")
    change_clips(actor=admin, clips=project.clips.filter(name="a"), change="split", value="test")
    undo(batch)
    assert nonzero(batch) == {"clips_deleted": 1, "clips_kept": 1, "captions_deleted": 2}
    assert project.clips.get().name == "a"


def test_added_answers_are_reported_with_the_translations_that_they_outdate(
    admin, project, tmp_path, undo
):
    def translate():
        original = project.captions.get(text="rain")
        correct_translation(actor=admin, original=original, language="de", text="Regen", answers={})

    put(tmp_path, {"a.csv": LABELS, "answers.csv": ANSWERS})
    run(admin, tmp_path / "a.csv")
    translate()
    assert languages(project) == ["de", "en"]
    for dry_run in (True, False):
        batch, report = run(admin, tmp_path / "answers.csv", dry_run=dry_run)
        assert (counts(report)["caption_updated"], counts(report)["translation_outdated"]) == (1, 1)
    assert "what it added or changed" in client_of(admin).get(batch.get_absolute_url()).text
    assert languages(project) == ["en"]

    translate()
    undo(batch)
    assert nonzero(batch) == {"captions_restored": 1, "translations_outdated": 1}
    assert languages(project) == ["en"]


def test_choices_that_cannot_apply_are_explained(admin, tmp_path):
    run(admin, put(tmp_path / "in", {"long.wav": 4}), cut=2, split="train")
    _, report = run(admin, tmp_path / "in", cut=1, split="test")
    [warning] = details(report, "warning")
    assert warning.startswith("long.wav is not cut at 1 s, because the project has it cut at 2 s")
    assert counts(report)["option_unused"] == 2
    _, report = run(admin, tmp_path / "in", cut=2, split="train")
    assert not {"warning", "option_unused"} & counts(report).keys()


@pytest.mark.parametrize(
    ("left_out", "names"),
    [([], ["(2)/ZOOM0001.WAV", "ZOOM0001.WAV"]), (["(2)/ZOOM0001.WAV"], ["ZOOM0001.WAV"])],
)
def test_a_different_file_of_the_same_name_is_kept_too(admin, tmp_path, run_jobs, left_out, names):
    batch = actions.create_import(actor=admin, left_out=left_out)
    for hertz in (300, 500, 300):  # The last is an upload that was repeated.
        content = io.BytesIO(write_tone(tmp_path / "a.wav", 0.1, hertz).read_bytes())
        actions.add_file(actor=admin, batch=batch, path="ZOOM0001.WAV", content=content, size=9)
    actions.start_import(actor=admin, batch=batch)
    [job] = run_jobs()
    assert sorted(admin.project.clips.values_list("name", flat=True)) == names
    assert (job.result["warning"], job.result["duplicate"]) == (len(names) - 1, 0)


@pytest.fixture
def command(project, tmp_path):
    files = {
        "a.wav": 0.1,
        "good.csv": "file_name,caption\nb.wav,Wind blows\n",
        "log.csv": "file_name,model,caption\na.wav,human,Rain falls\na.wav,gru,A dog barks\n",
    }
    folder = str(put(tmp_path / "in", files))
    return lambda *flags: CliRunner().invoke(import_command, ["ward", folder, *flags])


def test_the_command_stores_nothing_until_its_question_is_answered(command, project):
    asked = command()
    assert asked.exit_code == 1 and "--where model=VALUE" in asked.stderr
    assert not (project.clips.exists() or project.imports.exists())
    assert "rows left out by their model: 1 of 2" in command("--where", "model=human").stderr
    assert captions_of(project) == [("a.wav", "en", "Rain falls"), ("b.wav", "en", "Wind blows")]


def test_the_command_can_leave_a_file_out(command, project):
    assert command("--leave-out", "in/log.csv").exit_code == 0
    assert captions_of(project) == [("b.wav", "en", "Wind blows")]


def test_a_heading_that_no_file_has_lets_no_label_in(command, project):
    assert "no modle column" in command("--leave-out", "in/log.csv", "--where", "modle=x").stderr
    assert not project.captions.exists()
