"""`earmark compare` and `earmark study`, run in this process."""

import json
import sys
from types import SimpleNamespace

import pytest
from click.testing import CliRunner
from django.db import transaction

from earmark.errors import InputError
from evaluation.comparing.files import SYSTEM, CaptionFile, systems_in
from evaluation.models import Study
from projects.models import Clip, Project, Role
from tests.evaluation.comparing.inputs import (
    as_candidates,
    first_wins,
    write_captions,
    write_recordings,
    write_references,
    write_systems,
)
from tests.evaluation.studies.judging import work_through
from tests.factories import make_member, write_tone
from webapp.commands import compare as compare_command
from webapp.commands import study as study_command

CLIPS = 3


@pytest.fixture
def audio(db, settings, tmp_path, monkeypatch):
    settings.MEDIA_ROOT = tmp_path / "media"
    monkeypatch.setattr(transaction, "on_commit", lambda work: work())  # A test never commits.
    return write_recordings(tmp_path / "recordings", CLIPS)


@pytest.fixture
def files(tmp_path):
    return write_systems(tmp_path, CLIPS)


def run(command, *arguments):
    done = CliRunner().invoke(command, [*map(str, arguments), "--json"], catch_exceptions=False)
    assert done.exit_code == 0, done.stderr
    return json.loads(done.stdout) | {"said": done.stderr}


def compare(audio, files, *flags):
    return run(compare_command.command, audio, *as_candidates(files), "--no-serve", *flags)


def test_it_opens_a_sound_study_without_a_snapshot_or_references(audio, files):
    write_captions(audio / "stray.csv", "a {}", CLIPS, header=("file_name", "caption"))
    found = compare(audio, files[:2])
    assert (found["project"], found["clips"], found["systems"]) == ("recordings", 3, ["a", "b"])
    assert found["link"].startswith("http://")
    study = Study.objects.get(pk=found["study"])
    assert (study.kind, study.language, study.references_shown) == ("pairs", "en", 0)
    assert study.check_decoys and study.check_repeats and study.stops_early
    assert not study.project.snapshots.exists()
    assert not study.project.captions.exists()


def test_running_it_again_loses_no_votes(audio, files):
    first = compare(audio, files[:2])
    project = Project.objects.get()
    work_through(make_member(project, Role.EVALUATOR), first_wins)

    again = compare(audio, files[1::-1])
    assert (again["study"], again["link"]) == (first["study"], first["link"])
    more = compare(audio, files)
    assert (more["systems"], more["project"]) == (["a", "b", "c"], first["project"])
    write_captions(files[0], "another {}", CLIPS)
    changed = compare(audio, files[:2])
    assert changed["systems"] == ["a (2)", "b"]
    assert "has a system a with other captions" in changed["said"]
    assert compare(audio, files[:2])["study"] == changed["study"]

    assert (Clip.objects.count(), project.imports.count(), project.systems.count()) == (3, 1, 4)
    listed = run(study_command.command, "list", "recordings")["studies"]
    assert [each["progress"]["done"] for each in listed] == [0, 0, CLIPS]
    assert listed[-1]["link"] == first["link"]


@pytest.mark.slow
def test_results_and_closing(audio, files):
    number = compare(audio, files[:2])["study"]
    work_through(make_member(Project.objects.get(), Role.EVALUATOR), first_wins)
    early = run(study_command.command, "results", "recordings", number)
    assert [each["system"] for each in early["ranking"]] == ["a", "b"]
    assert (early["provisional"], early["comparisons"][0]["win_rate"]) == (True, 1)
    closed = run(study_command.command, "close", "recordings", number)
    assert (closed["closed"], closed["provisional"]) == (True, False)
    assert "and is closed" in compare(audio, files[:2])["said"]


def test_a_clip_that_was_excluded_since_does_not_make_another_study(audio, files):
    first = compare(audio, files[:2])
    Clip.objects.filter(name="0.wav").update(state=Clip.State.EXCLUDED)
    assert compare(audio, files[:2])["link"] == first["link"]


def test_other_sound_under_the_same_names_is_never_taken_for_the_old(audio, files):
    compare(audio, files[:2])
    write_tone(audio / "1.wav", hertz=999)
    with pytest.raises(InputError, match=r"recordings/1\.wav differs"):
        compare(audio, files[:2], "--project", "recordings")
    found = compare(audio, files[:2])
    assert found["project"] == "recordings-2"
    assert "The project recordings has other recordings" in found["said"]


@pytest.mark.slow
def test_references_join_the_study_only_when_they_are_given(audio, files, tmp_path):
    found = compare(audio, files[:2], "--references", write_references(tmp_path, CLIPS))
    assert Study.objects.get(pk=found["study"]).references_shown
    assert "CIDEr-D" in found["said"]
    jobs = Project.objects.get().jobs.count()
    again = compare(audio, files[:2], "--references", tmp_path / "truth.csv")
    assert (again["link"], "CIDEr-D" in again["said"]) == (found["link"], True)
    assert Project.objects.get().jobs.count() == jobs
    without = Study.objects.get(pk=compare(audio, files[:2])["study"])
    assert (without.references_shown, without.project.captions.count()) == (0, 0)


def test_the_language_and_the_names_come_from_the_files(audio, tmp_path):
    files = [
        write_captions(tmp_path / run / "pred.csv", f"{run}有声音在响", CLIPS) for run in "甲乙"
    ]
    assert compare(audio, files)["systems"] == ["甲/pred", "乙/pred"]
    assert Project.objects.get().language == "zh"


@pytest.mark.parametrize(
    ("paths", "names"),
    [
        (["out.csv", "new/out.csv"], ["out", "new/out"]),
        (["a.csv", "a.json", "b.csv"], ["a.csv", "a.json", "b"]),
    ],
)
def test_a_system_has_the_shortest_name_that_tells_it_from_the_others(paths, names):
    labels = SimpleNamespace(systems={})
    files = [CaptionFile(SimpleNamespace(path=path), SYSTEM, labels) for path in paths]
    assert [name for name, _file, _labels in systems_in(files)] == names


def test_a_damaged_recording_is_left_out_with_a_warning(audio, files):
    (audio / "0.wav").write_bytes(b"not sound")
    found = compare(audio, files[:2])
    assert (found["clips"], "recordings/0.wav" in found["said"]) == (CLIPS - 1, True)


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("file_name,caption\nother.wav,a dog barks\n", "b.csv needs an answer"),
        ("file_name,caption\n0.wav,有一只狗在叫\n", "different languages"),
        ("file_name,caption_predicted\n0.wav,\n1.wav,\n", "b.csv has no captions"),
        (None, "same captions throughout"),
    ],
)
def test_bad_input_leaves_no_project(audio, files, text, cause):
    files[1].write_text(text or files[0].read_text(), "utf-8")
    with pytest.raises(InputError, match=cause):
        compare(audio, files[:2])
    assert not Project.objects.exists()


def test_references_for_other_clips_are_refused(audio, files, tmp_path):
    (references := tmp_path / "truth.csv").write_text("file_name,caption\nx.wav,a dog barks\n")
    with pytest.raises(InputError, match=r"truth\.csv are for other clips.* x\.wav.* 0\.wav"):
        compare(audio, files[:2], "--references", references)
    assert not Project.objects.exists()


def test_many_rows_without_audio_hide_no_other_warning(audio, files, tmp_path):
    write_captions(files[0], "a {}", CLIPS + 50)
    found = compare(audio, [files[0], write_captions(tmp_path / "human.csv", "one {}", CLIPS)])
    assert found["said"].count("there is no clip") == 2
    assert "a.csv: more rows like these: 48." in found["said"]
    assert "Results keep the name human for references" in found["said"]
    assert found["systems"] == ["a", "human (2)"]
    assert f"“Study 1” (ID {found['study']})" in found["said"]


@pytest.mark.slow
def test_a_captioner_stands_in_for_a_file(audio, files, tmp_path, monkeypatch):
    script = (
        "import json, sys\nfor line in sys.stdin: "
        "print(json.dumps({'id': json.loads(line)['id'], 'caption': 'a tone'}), flush=True)"
    )
    config = tmp_path / "captioners.toml"
    config.write_text(f"[mine]\ncommand = {json.dumps([sys.executable, '-c', script])}")
    monkeypatch.setenv("EARMARK_CAPTIONERS", str(config))
    write_captions(files[0], "a {}", CLIPS - 1)
    found = compare(audio, [files[0], "mine"])
    assert (found["systems"], found["clips"]) == (["a", "mine"], CLIPS - 1)
    assert Project.objects.get().systems.get(name="mine").captions.count() == CLIPS - 1
    assert compare(audio, [files[0], "mine"])["study"] == found["study"]
