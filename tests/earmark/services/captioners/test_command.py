"""`earmark caption` with a command, and with commands that misbehave."""

import json
import os
import sys
from pathlib import Path

import psutil
import pytest
import soundfile
from huggingface_hub import hf_hub_download

from tests.shared import shared
from tests.sites import ROOT, wait_until

PREAMBLE = """
import json, os, subprocess, sys, time
from pathlib import Path
clips = map(json.loads, sys.stdin)
def say(clip, **fields):
    fields = fields or {"caption": f"tone {Path(clip['path']).stem}"}
    print(json.dumps({"id": clip["id"], **fields}))
with open("starts", "a") as file:
    print(os.getpid(), file=file)
"""
RIGHT = [[f"{hertz}.wav", f"tone {hertz}"] for hertz in range(1000, 1040, 10)]


@pytest.fixture
def program(service, tmp_path):
    """Adds the captioner `mine`, which runs the given Python after the preamble."""

    def write(body, timeout=60):
        (tmp_path / "mine.py").write_text(PREAMBLE + body)
        command = json.dumps([sys.executable, "-S", "mine.py"])
        service.configure(service.config)
        with service.config.open("a") as file:
            file.write(f"[mine]\ncommand = {command}\ntimeout = {timeout}")

    return write


def starts(tmp_path):
    return [int(line) for line in (tmp_path / "starts").read_text().split()]


def test_it_is_started_once_a_run_and_so_reads_new_weights(program, tones, caption, tmp_path):
    folder = tones(4)
    program("for clip in clips: say(clip, caption=Path('weights').read_text('utf-8'))")
    for weights in ("a dog", "狗叫"):
        (tmp_path / "weights").write_text(weights, "utf-8")
        assert [text for _, text in caption("mine", folder).rows] == [weights] * 4
    assert len(starts(tmp_path)) == 2


def test_it_may_read_every_line_first_and_answer_in_any_order(program, tones, caption):
    program("for clip in reversed(list(clips)): say(clip)")
    assert caption("mine", tones(4)).rows == RIGHT


def test_an_error_or_a_bad_caption_costs_one_clip(program, tones, caption):
    program(
        "replies = [{'error': 'too quiet'}, {'caption': ' '}, {'caption': ['a']}, {}]\n"
        "for clip, reply in zip(clips, replies): say(clip, **reply)"
    )
    result = caption("mine", tones(4))
    assert (result.exit_code, [text for _, text in result.rows]) == (0, ["", "", "", "tone 1030"])
    for reason in ("too quiet", "is empty", "is garbled"):
        assert reason in result.stderr


MISBEHAVING = {
    "crashes at once": ("import no_such_module", "crashed with status 1, at 1000.wav. "),
    "crashes midway": ("say(next(clips)); sys.exit('No memory')", "at 1010.wav. No memory"),
    "is killed": ("say(next(clips)); os.abort()", "crashed with status"),
    "hangs": ("say(next(clips)); time.sleep(600)", "gave no answer for 2 s"),
    "ends early": ("say(next(clips))", "too few lines"),
    "skips a clip": (
        "for n, clip in enumerate(clips): n == 1 or say(clip)",
        "too few lines: it ended without an answer for 1010.wav",
    ),
    "answers twice": ("for clip in clips: say(clip); say(clip)", "answers no waiting clip"),
    "adds a line": (
        "for clip in clips: say(clip)\nsay({'id': 'extra', 'path': 'x'})",
        "answers no waiting clip",
    ),
    "counts for itself": (
        "for n, clip in enumerate(clips): say(clip | {'id': str(n)})",
        "answers no waiting clip",
    ),
    "prints bare text": ("for clip in clips: print('a dog')", "no waiting clip: a dog."),
    "never ends a line": ("while True: print('x' * 9999, end='')", "no waiting clip: xxx"),
}


@pytest.mark.slow
@pytest.mark.parametrize("fault", MISBEHAVING)
def test_a_misbehaving_command_fails_with_a_message_and_shifts_nothing(
    program, tones, caption, tmp_path, fault
):
    body, message = MISBEHAVING[fault]
    # The second start behaves, so the table then shows what the first left in the cache.
    behaves = "if len(open('starts').readlines()) > 1: sys.exit(any(map(say, clips)))\n"
    program(behaves + body, timeout=2 if fault == "hangs" else 60)
    folder = tones(4)
    result = caption("mine", folder)
    assert (result.exit_code, result.rows) == (1, None)
    assert message in result.stderr
    assert not psutil.pid_exists(starts(tmp_path)[0])
    assert caption("mine", folder).rows == RIGHT


def test_what_it_started_is_stopped_with_it(program, tones, caption, tmp_path):
    program(
        "helper = subprocess.Popen([sys.executable, '-S', '-c', 'import time; time.sleep(600)'])\n"
        "Path('helper').write_text(str(helper.pid)); print('oops'); helper.wait()"
    )
    assert caption("mine", tones(1)).exit_code == 1

    def has_ended():
        try:
            return psutil.Process(int((tmp_path / "helper").read_text())).status() == "zombie"
        except psutil.NoSuchProcess:
            return True

    wait_until(has_ended, 10)


def test_a_missing_program_is_reported(service, tones, caption):
    service.config.write_text('[mine]\ncommand = ["no-such-program"]')
    assert "cannot be started: No such file" in caption("mine", tones(1)).stderr


def test_it_gets_neither_keys_nor_earmarks_packages(program, tones, caption, monkeypatch):
    monkeypatch.setenv("EARMARK_SECRET_KEY", "secret")
    monkeypatch.setenv("PYTHONPATH", os.pathsep.join([str(ROOT), "own"]))
    program(
        "names = ['LISTENER_KEY', 'EARMARK_SECRET_KEY', 'PYTHONPATH']\n"
        "say(next(clips), caption=' '.join(os.environ.get(name, 'no') for name in names))"
    )
    assert caption("mine", tones(1)).rows[0][1] == "no no own"


def test_windows_and_uncommon_formats_reach_it_as_wav(program, tones, caption, tmp_path):
    program("import wave\nfor c in clips: say(c, caption=f'{wave.open(c[\"path\"]).getnframes()}')")
    soundfile.write(tmp_path / "a.aiff", soundfile.read(tones(1, 1.75) / "1000.wav")[0], 16_000)
    assert caption("mine", tmp_path / "a.aiff").rows == [["a.aiff", "28000"]]
    rows = caption("mine", tmp_path / "a.aiff", "--window", 1).rows
    assert [row[1] for row in rows] == ["16000", "12000"]


@pytest.mark.slow
def test_the_hugging_face_example_runs_a_real_model(service, caption):
    recording = shared("clotho/audio/01 hospital elevator with computer voice.wav")
    try:
        hf_hub_download("openai/whisper-tiny", "model.safetensors")
    except OSError:
        pytest.skip("needs openai/whisper-tiny from Hugging Face")
    script = Path(ROOT, "examples", "huggingface_captioner.py")
    command = json.dumps([sys.executable, str(script), "openai/whisper-tiny"])
    service.config.write_text(f"[whisper]\ncommand = {command}\ntimeout = 600")
    result = caption("whisper", recording)
    assert result.exit_code == 0, result.stderr
    assert "floor" in result.rows[0][1].lower()  # It transcribes the lift's voice.
