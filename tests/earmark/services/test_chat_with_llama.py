"""The chat client against llama.cpp's real server, with its real errors."""

import time

import pytest
from click.testing import CliRunner

from earmark.errors import InputError
from earmark.services.chat import ChatClient, RefusedError
from tests.factories import write_tone
from tests.llama_server import CONTEXT, KEY, llama_server
from webapp.cli import main

pytestmark = pytest.mark.slow

QUESTION = [{"role": "user", "content": "What is the capital of France?"}]
streamed_or_not = pytest.mark.parametrize("stream", [False, True])


@pytest.fixture(scope="module")
def url(tmp_path_factory):
    with llama_server(tmp_path_factory.mktemp("llama")) as url:
        yield url


@pytest.fixture(autouse=True)
def no_retries(url, monkeypatch):
    monkeypatch.setattr(time, "sleep", lambda seconds: pytest.fail("It waited to retry."))


def client(url, key=KEY, stream=False, **parameters):
    return ChatClient("any", key, url, stream=stream, parameters=parameters)


@streamed_or_not
def test_a_reply_comes_with_its_tokens_and_model(url, stream):
    reply = client(url, stream=stream).complete(QUESTION)
    assert "Paris" in reply.text
    assert reply.input_tokens > 8 and reply.output_tokens > 1
    assert reply.model.endswith("smollm2.gguf") and not reply.error


def test_a_reply_is_not_sampled(url):
    story = [{"role": "user", "content": "Invent a story."}]

    def replies(**parameters):
        return {client(url, max_tokens=12, **parameters).complete(story).text for _ in range(3)}

    assert len(replies()) == 1 < len(replies(temperature=2, seed=-1))


@streamed_or_not
def test_a_reply_that_hits_the_limit_is_marked(url, stream):
    assert "cut off" in str(client(url, stream=stream, max_tokens=2).complete(QUESTION).error)


@streamed_or_not
def test_a_request_that_is_too_long_is_refused_alone(url, stream):
    with pytest.raises(RefusedError, match="exceeds the available context"):
        client(url, stream=stream).complete([{"role": "user", "content": "word " * CONTEXT}])


def test_a_wrong_key_and_a_wrong_address_are_named(url):
    with pytest.raises(InputError, match="rejects the key"):
        client(url, key="wrong").complete(QUESTION)
    with pytest.raises(InputError, match="usually ends in /v1"):
        client(f"{url}/chat").complete(QUESTION)


def test_audio_for_a_text_model_stops_at_once_though_its_status_is_500(url, tmp_path):
    config = tmp_path / "captioners.toml"
    config.write_text(f'[llama]\nurl = "{url}"\nmodel = "smol"\nkey_env = "LLAMA_KEY"')
    arguments = ["caption", "llama", str(write_tone(tmp_path / "a.wav"))]
    result = CliRunner(env={"EARMARK_CAPTIONERS": str(config), "LLAMA_KEY": KEY}).invoke(
        main, arguments
    )
    assert result.exit_code == 1
    assert "smol does not take audio: audio input is not supported" in result.stderr
