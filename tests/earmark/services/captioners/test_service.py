"""`earmark caption` with a service, against the stand-in that decodes its audio."""

import shutil
import threading
from collections import Counter

import numpy as np
import pytest
import soundfile

from earmark.errors import InputError
from earmark.services.captioners.answers import AnswerCache
from earmark.services.http import client_for
from tests.audio_service import KEEP_ALIVE, KEY, LASTING, TRANSIENT, completion, error
from tests.factories import write_tone

pytestmark = pytest.mark.usefixtures("no_waits")

GEMINI_KEY = {"code": 400, "message": "API key not valid. Please pass a valid API key."}


def right_rows(folder):
    return [[path.name, f"A tone of {path.stem} hertz."] for path in sorted(folder.iterdir())]


def test_each_clip_gets_its_caption_with_no_more_requests_at_once_than_allowed(
    service, tones, caption
):
    service.configure(service.config, parallel=3)
    service.seconds, folder = 0.1, tones(9)
    assert caption("listener", folder).rows == right_rows(folder)
    assert service.most_at_once == 3


def test_audio_is_sent_as_mono_wav_at_the_rate_of_the_service(service, caption, tmp_path):
    wave = 0.3 * np.sin(2 * np.pi * 440 * np.arange(44_100) / 44_100)
    soundfile.write(tmp_path / "病房 1.flac", np.stack([wave, wave], 1), 44_100)
    assert caption("listener", tmp_path / "病房 1.flac").rows == [
        ["病房 1.flac", "A tone of 440 hertz."]
    ]
    (request,) = service.requests
    assert (request.rate, request.samples.shape) == (16_000, (16_000,))
    assert request.samples.max() == pytest.approx(0.3, abs=0.03)
    assert "病房" not in str(request.body)


def test_answers_are_kept_by_content_and_by_the_settings_that_affect_them(service, tones, caption):
    def new_requests(*options):
        service.requests.clear()
        assert len(caption("listener", folder, *options).rows) == 3
        return len(service.requests)

    folder = tones(2)
    shutil.copy(folder / "1000.wav", folder / "copy.wav")
    assert (new_requests(), new_requests()) == (2, 0)
    assert (new_requests("--prompt", "Be brief."), new_requests("--language", "zh")) == (2, 2)
    assert "中文" in service.requests[0].prompt
    service.configure(service.config, parallel=1, timeout=9)
    assert new_requests() == 0
    service.config.write_text(service.config.read_text() + "parameters.temperature = 0.5")
    assert new_requests() == 2
    assert service.requests[0].body["temperature"] == 0.5


def test_windows_become_rows_and_subtitles(service, caption, tmp_path):
    tones = [soundfile.read(write_tone(tmp_path / "a.wav", 1, hertz))[0] for hertz in (300, 500)]
    soundfile.write(tmp_path / "a.wav", np.concatenate([*tones, tones[0][:3200]]), 16_000)
    assert caption("listener", tmp_path / "a.wav", "--window", 1).rows == [
        ["a.wav", "A tone of 300 hertz.", "0", "1.0"],
        ["a.wav", "A tone of 500 hertz.", "1.0", "2.2"],
    ]
    caption("listener", tmp_path / "a.wav", "--window", 1, "--out", tmp_path / "a.vtt")
    assert "00:00:01.000 --> 00:00:02.200\nA tone of 500" in (tmp_path / "a.vtt").read_text()
    assert len(service.requests) == 2


def test_a_trial_captions_five_and_says_what_they_took(service, tones, caption):
    result = caption("listener", tones(8, seconds=0.2), "--try")
    assert len(result.rows) == len(service.requests) == 5
    assert "25 input and 5 output tokens" in result.stderr


def test_a_model_that_only_streams_and_takes_audio_as_a_url(service, tones, caption):
    service.like_alibaba, folder = True, tones(3)
    service.configure(service.config, data_url=True)
    result = caption("listener", folder)
    assert result.rows == right_rows(folder)
    assert "5 output tokens" in result.stderr


@pytest.mark.parametrize("promised", [{}, {"Content-Length": 999, "Connection": "close"}])
def test_a_stream_that_breaks_off_is_asked_for_again(service, tones, caption, promised):
    half = b'data: {"choices": [{"index": 0, "delta": {"content": "A do"}}]}\n\n'
    replies = iter([(200, half, {"Content-Type": "text/event-stream"} | promised), "A dog."])
    service.caption = lambda request: next(replies)
    service.configure(service.config, stream=True)
    assert caption("listener", tones(1)).rows == [["1000.wav", "A dog."]]


@pytest.mark.parametrize(
    ("reply", "text"),
    [("<think>Hm.</think>\n A dog\nbarks. ", "A dog barks."), ("“狗叫。”", "狗叫。")],
)
def test_reasoning_quotes_and_line_breaks_are_no_part_of_a_caption(
    service, tones, caption, reply, text
):
    service.caption = lambda request: reply
    assert caption("listener", tones(1)).rows == [["1000.wav", text]]


@pytest.mark.parametrize("stream", [False, True])
def test_each_lasting_failure_costs_one_clip_and_is_not_paid_for_again(
    service, tones, caption, stream
):
    service.configure(service.config, stream=stream)
    failures = dict(zip(range(1000, 2000, 10), LASTING.values(), strict=False))
    if stream:
        failures = {hertz: reply for hertz, reply in failures.items() if type(reply[1]) is dict}
    service.caption = lambda request: failures.get(request.hertz, "A tone.")
    folder = tones(len(LASTING) + 2)
    for _ in range(2):
        result = caption("listener", folder)
        assert result.exit_code == 0
        assert [int(name[:4]) for name, text in result.rows if not text] == list(failures)
        assert result.stderr.count("has no caption") == len(failures)
    assert len(service.requests) == len(result.rows)
    service.caption = lambda request: "At last."
    texts = Counter(text for _, text in caption("listener", folder, "--retry-failed").rows)
    assert texts["At last."] == len(failures)


@pytest.mark.parametrize("failure", TRANSIENT)
def test_each_transient_failure_is_retried(service, tones, caption, failure):
    replies = iter([TRANSIENT[failure], "A tone."])
    service.caption = lambda request: next(replies)
    assert caption("listener", tones(1)).rows == [["1000.wav", "A tone."]]


def test_a_clip_on_which_the_server_always_fails_is_asked_for_in_the_next_run(
    service, tones, caption
):
    folder, usual = tones(3), service.caption
    service.caption = lambda r: TRANSIENT["server error"] if r.hertz == 1010 else usual(r)
    assert (
        "1010.wav has no caption. listener-1 failed on each" in caption("listener", folder).stderr
    )
    service.caption = usual
    assert caption("listener", folder).rows == right_rows(folder)


@pytest.mark.slow
def test_a_request_that_hangs_is_sent_again(service, tones, caption):
    waits = iter([2, 0])
    service.caption = lambda request: threading.Event().wait(next(waits, 0)) or "A tone."
    service.configure(service.config, timeout=1)
    assert caption("listener", tones(1)).rows == [["1000.wav", "A tone."]]
    assert len(service.requests) > 1


def test_it_says_that_audio_leaves_before_anything_else(service, tones, caption):
    service.configure(service.config, url="https://audio.example/v1", key_env="UNSET_KEY")
    lines = caption("listener", tones(1)).stderr.splitlines()
    assert lines[0].startswith("The audio leaves this machine: it is sent to audio.example")
    assert "UNSET_KEY must hold" in lines[-1]


def test_a_clip_that_is_too_long_is_not_sent(service, tones, caption):
    service.configure(service.config, max_seconds=1)
    assert "longer than the 1 s" in caption("listener", tones(1, seconds=1.5)).stderr
    assert not service.requests


@pytest.mark.parametrize(
    ("reply", "message"),
    [
        (
            error(401, "invalid_api_key", f"Incorrect key {KEY}"),
            "rejects the key. Check [listener]",
        ),
        ((400, [{"error": GEMINI_KEY}], {}), "rejects the key"),
        (error(403, None, f"{KEY} may not use this model"), "may not use this model"),
        (error(404, "model_not_found", "No such model"), "has no model listener-1"),
        (error(429, "insufficient_quota", "You exceeded your quota"), "run out of credit"),
        (error(429, 429, "Quota exceeded for metric: requests, limit: 0, model: x"), "no quota"),
        (error(400, "Arrearage", "Access denied"), "run out of credit"),
        (error(400, 400, "listener-1 is not a multimodal model"), "does not take audio"),
    ],
)
def test_a_wrong_key_or_model_stops_at_once(service, tones, caption, reply, message):
    service.configure(service.config, parallel=1)
    service.caption = lambda request: reply
    result = caption("listener", tones(3))
    assert (result.exit_code, result.rows, len(service.requests)) == (1, None, 1)
    assert message in result.stderr
    assert KEY not in result.output


def test_refusals_of_everything_stop_the_run_and_are_not_kept(service, tones, caption):
    service.configure(service.config, parallel=1)
    folder, usual = tones(14), service.caption
    service.caption = lambda request: error(400, None, "Unknown parameter")
    assert "11 requests in a row failed" in caption("listener", folder).stderr
    service.caption = usual
    assert caption("listener", folder).rows == right_rows(folder)


def test_many_filtered_clips_in_a_row_do_not_stop_the_run(service, tones, caption):
    service.configure(service.config, parallel=1)
    service.caption = lambda request: completion(None, "content_filter")
    assert len(caption("listener", tones(14)).rows) == 14


def test_a_service_that_is_not_running_is_reported(service, tones, caption):
    service.shutdown()
    service.server_close()
    assert "out of reach (ConnectError)" in caption("listener", tones(1)).stderr


def test_audio_for_this_machine_goes_to_no_proxy(service, tones, caption, monkeypatch):
    monkeypatch.setenv("http_proxy", service.url.removesuffix("/v1"))  # It would answer 404.
    monkeypatch.setenv("no_proxy", "")
    assert caption("listener", tones(1)).exit_code == 0


def test_a_local_model_that_was_swapped_under_its_name_is_asked_anew(service, tones, caption):
    service.configure(service.config, keep_answers=None)
    folder = tones(2)
    assert caption("listener", folder).rows == right_rows(folder)
    service.caption = lambda request: "New weights."
    assert [text for _, text in caption("listener", folder).rows] == ["New weights."] * 2
    assert not list(AnswerCache().folder.rglob("*.json"))


@pytest.mark.parametrize(("later", "requests"), [("Old.", 3 + 2), ("New.", 3 + 8)])
def test_a_stopped_run_resumes_only_with_the_same_local_model(
    service, tones, caption, later, requests
):
    service.configure(service.config, keep_answers=None, parallel=1)
    service.caption = lambda request: "Old." if request.hertz < 1060 else error(402, None, "")
    assert caption("listener", folder := tones(8)).exit_code == 1
    service.caption, service.requests = lambda request: later, []
    assert [text for _, text in caption("listener", folder).rows] == [later] * 8
    assert len(service.requests) == requests


def test_keep_alives_do_not_put_off_the_timeout(service, tones, caption):
    service.configure(service.config, timeout=0.2)
    service.caption = lambda request: (200, KEEP_ALIVE, {})
    assert "failed on each try (timeout = 0.2)" in caption("listener", tones(1)).stderr


def test_nothing_is_sent_until_it_is_known_how_much_of_a_long_clip_is_heard(
    service, tones, caption
):
    write_tone((folder := tones(2)) / "long.wav", 32)
    for options in ([], ["--window", 60]):
        result = caption("listener", folder, *options)
        assert (result.exit_code, service.requests) == (1, [])
        assert all(word in result.stderr for word in ("long.wav", "max_seconds", "--window"))
    assert len(caption("listener", folder, "--window", 30).rows) == 4
    service.configure(service.config, max_seconds=60)
    assert caption("listener", folder).exit_code == 0
    assert service.requests[-1].seconds == 32


@pytest.mark.parametrize(("model", "temperature"), [("llama", 0), ("gpt-5", None)])
def test_temperature_0_is_asked_for_where_it_is_taken(service, tones, caption, model, temperature):
    service.model, folder = model, tones(2)
    service.configure(service.config)
    assert caption("listener", folder).rows == right_rows(folder)
    assert {request.body.get("temperature") for request in service.requests} == {temperature}


def test_a_model_that_takes_only_audio_gets_no_prompt(service, tones, caption):
    service.model, folder = "qwen3-omni-30b-a3b-captioner", tones(1)
    service.configure(service.config)
    assert caption("listener", folder).rows == right_rows(folder)
    assert "takes no prompt" in caption("listener", folder, "--prompt", "Hi.").stderr


def test_headers_that_are_meant_for_openai_are_not_sent(service, tones, caption, monkeypatch):
    monkeypatch.setenv("OPENAI_CUSTOM_HEADERS", "Authorization: Bearer secret\nX-Own: secret")
    monkeypatch.setenv("OPENAI_ORG_ID", "secret")
    monkeypatch.setenv("OPENAI_PROJECT_ID", "secret")
    assert caption("listener", tones(1)).exit_code == 0
    assert "secret" not in str(service.requests[0].headers)


def test_a_proxy_that_cannot_be_used_is_named(monkeypatch):
    monkeypatch.setenv("all_proxy", "socks4://me:secret@127.0.0.1:1")
    monkeypatch.setenv("no_proxy", "")
    with pytest.raises(InputError, match="The proxy in ALL_PROXY"):
        client_for("https://audio.example/v1")


def test_the_wrapping_comes_off_a_reply_and_is_counted(service, tones, caption):
    service.caption = lambda request: "Hm.</think><answer>**A dog** barks.</answer>"
    folder = tones(2)
    for _ in ("asked", "cached"):
        result = caption("listener", folder)
        assert [text for _, text in result.rows] == ["A dog barks."] * 2
        assert "Removed from the answers: reasoning (2), answer tags (2), markup" in result.stderr
