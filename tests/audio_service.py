"""A stand-in, on loopback, for a chat service that takes audio.

It checks each request against the schema that OpenAI's library is generated from, decodes the
audio, and fails in the ways that the services document.
"""

import base64
import io
import json
import threading
import time
from dataclasses import dataclass
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import numpy as np
import pydantic
import pytest
import soundfile
from openai.types.chat import ChatCompletionContentPartParam, completion_create_params

KEY, MODEL = "not-a-real-key", "listener-1"
KEEP_ALIVE = object()  # As a reply's body: blank lines without end, as from a busy DeepSeek.
MAX_BYTES = 10 * 1024**2  # Alibaba's limit, the lowest.
TOKENS_PER_SECOND = 25
NEEDS_AUDIO = "This model requires that either input content or output modality contain audio."

_REQUEST = pydantic.TypeAdapter(completion_create_params.CompletionCreateParams)
_PARTS = pydantic.TypeAdapter(list[ChatCompletionContentPartParam])


def error(status, code, message, **headers):
    return status, {"error": {"message": message, "type": "error", "code": code}}, headers


def completion(content, finish_reason="stop", refusal=None, tokens=0):
    message = {"role": "assistant", "content": content, "refusal": refusal}
    choice = {"index": 0, "message": message, "finish_reason": finish_reason}
    usage = {"prompt_tokens": tokens, "completion_tokens": len((content or "").split())}
    return 200, {"model": f"{MODEL}-2026", "choices": [choice], "usage": usage}, {}


def judge_by_words(request):
    """As a judge, scores the share of the candidate's words that the references have."""
    captions = json.loads(request.prompt.partition("\n\n")[2])
    known, words = " ".join(captions.get("references", [])).split(), captions["candidate"].split()
    shared = [word for word in words if word in known]
    reason = f"Shared: {' '.join(shared)}"
    return json.dumps({"reason": reason, "score": 100 * len(shared) / len(words)})


# The same request may work the next time.
TRANSIENT = {
    "rate limit": error(429, "rate_limit_exceeded", "Rate limit reached", **{"Retry-After": "1"}),
    "Alibaba's rate limit": error(429, "insufficient_quota", "See: error-code#token-limit"),
    "server error": error(500, None, "The server had an error while processing your request."),
    "overloaded": error(503, None, "The engine is currently overloaded."),
    "aborted by vLLM": completion("A dog is", "abort"),
    "dropped connection": (None, None, {}),
}
# These are about the clip.
LASTING = {
    "Alibaba's filter": error(400, "data_inspection_failed", "Input may be inappropriate."),
    "OpenAI's filter": completion(None, "content_filter"),
    "refusal": completion(None, refusal="I can't help with that."),
    "too long": error(400, "context_length_exceeded", "The maximum context length is exceeded."),
    "empty": completion(""),
    "cut off": completion("A dog barks and", "length"),
    "repetition": completion("A dog a dog a dog", "repetition"),
    "garbled text": completion("\ufffd\ufffd\0"),
    "garbled body": (200, b'{"choices": [{"mess', {}),
}


@dataclass
class Request:
    body: dict
    prompt: str
    samples: np.ndarray | None = None
    rate: int = 0
    headers: object = None

    @property
    def seconds(self):
        return len(self.samples) / self.rate if self.rate else 0

    @property
    def hertz(self):
        """The pitch of a tone, by which tests tell their clips apart."""
        return round(np.abs(np.fft.rfft(self.samples)).argmax() / self.seconds)


class AudioService(ThreadingHTTPServer):
    request_queue_size = 64

    def __init__(self):
        super().__init__(("127.0.0.1", 0), Handler)
        self.url = f"http://127.0.0.1:{self.server_port}/v1"
        self.model = MODEL
        self.requests = []
        # Gives a request's reply: a text, or (status, body, headers).
        self.caption = lambda request: f"A tone of {request.hertz} hertz."
        self.seconds = 0  # That each request takes.
        self.like_alibaba = False  # It then only streams, and takes audio only as a URL.
        self.at_once = self.most_at_once = 0
        self.lock = threading.Lock()

    def __enter__(self):
        threading.Thread(target=self.serve_forever, args=[0.01], daemon=True).start()
        return self

    def __exit__(self, *exception):
        self.shutdown()
        self.server_close()

    def handle_error(self, request, client_address):
        """A client that was killed is not the stand-in's error."""

    def configure(self, path, **settings):
        """Writes a captioners.toml in which this is `listener`, and by default a paid service."""
        usual = {"url": self.url, "model": self.model, "key_env": "LISTENER_KEY"}
        settings = usual | {"keep_answers": True} | settings
        settings = {name: value for name, value in settings.items() if value is not None}
        lines = [f"{name} = {json.dumps(value)}" for name, value in settings.items()]
        path.write_text("\n".join(["[listener]", *lines, ""]))
        self.config = path

    def answer(self, path, headers, data):
        if path != "/v1/chat/completions":
            return error(404, "unknown_url", "Unknown request URL.")
        if headers["Authorization"] != f"Bearer {KEY}":
            return error(401, "invalid_api_key", f"Incorrect key: {headers['Authorization']}")
        if len(data) > MAX_BYTES:
            return error(413, None, "Request too large.")
        try:
            request = self._parse(json.loads(data))
        except (ValueError, soundfile.SoundFileError) as cause:
            return error(400, "invalid_request_error", str(cause))
        if request.body["model"] != self.model:
            return error(404, "model_not_found", "The model does not exist.")
        if self.like_alibaba and not request.body.get("stream"):
            return error(400, "invalid_parameter_error", "only support with stream=true")
        if "captioner" in self.model and request.prompt:
            return error(400, "invalid_parameter_error", "The model takes only audio.")
        if self.model.startswith("gpt-audio") and not request.rate:
            return error(400, "invalid_value", NEEDS_AUDIO)
        if self.model.startswith("gpt-5") and request.body.get("temperature", 1) != 1:
            return error(400, "unsupported_value", "'temperature' does not support 0.")
        request.headers = headers
        self.requests.append(request)
        reply = self.caption(request)
        if isinstance(reply, str):
            reply = completion(reply, tokens=20 + round(TOKENS_PER_SECOND * request.seconds))
        status, body, headers = reply
        if request.body.get("stream") and status == 200 and isinstance(body, dict):
            return 200, _as_stream(body, request.body), {"Content-Type": "text/event-stream"}
        return reply

    def _parse(self, body):
        list(_REQUEST.validate_python(body)["messages"])
        content = body["messages"][-1]["content"]
        if isinstance(content, str):
            return Request(body, content)
        parts = {part["type"]: part[part["type"]] for part in _PARTS.validate_python(content)}
        data = parts["input_audio"]["data"]
        if self.like_alibaba:
            if not data.startswith("data:;base64,"):
                raise ValueError("The provided URL does not appear to be valid.")
            data = data.partition(",")[2]
        with soundfile.SoundFile(io.BytesIO(base64.b64decode(data, validate=True))) as file:
            if file.format.lower() != parts["input_audio"]["format"]:
                raise ValueError("The audio is not in the stated format.")
            return Request(body, parts.get("text", ""), file.read(dtype="float32"), file.samplerate)


def _as_stream(body, request):
    (choice,) = body["choices"]
    deltas = [{"content": letter} for letter in choice["message"]["content"] or ""]
    deltas.append({"refusal": choice["message"]["refusal"]})
    chunks = [{"choices": [{"index": 0, "delta": delta}]} for delta in deltas]
    chunks[-1]["choices"][0]["finish_reason"] = choice["finish_reason"]
    if request.get("stream_options", {}).get("include_usage"):
        chunks.append({"choices": [], "usage": body["usage"]})
    events = [*map(json.dumps, chunks), "[DONE]"]
    return "".join(f"data: {event}\n\n" for event in events).encode()


class Handler(BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"
    disable_nagle_algorithm = True

    def do_POST(self):
        server, data = self.server, self.rfile.read(int(self.headers["Content-Length"]))
        ends = time.monotonic() + server.seconds
        with server.lock:
            server.at_once += 1
            server.most_at_once = max(server.most_at_once, server.at_once)
        status, body, headers = server.answer(self.path, self.headers, data)
        threading.Event().wait(ends - time.monotonic())  # Tests replace time.sleep.
        with server.lock:
            server.at_once -= 1
        if status is None:
            self.close_connection = True
            return
        if body is KEEP_ALIVE:
            self.send_response(status)
            self.end_headers()
            while True:  # Until the client hangs up.
                self.wfile.write(b"\n")
                threading.Event().wait(0.02)
        content = body if isinstance(body, bytes) else json.dumps(body).encode()
        self.send_response(status)
        usual = {"Content-Type": "application/json", "Content-Length": len(content)}
        for name, value in (usual | headers).items():
            self.send_header(name, value)
        self.end_headers()
        self.wfile.write(content)

    def log_message(self, *arguments):
        pass


@pytest.fixture
def audio_service(monkeypatch, tmp_path):
    """The stand-in, named `listener` in the file that EARMARK_CAPTIONERS names."""
    with AudioService() as service:
        service.configure(tmp_path / "captioners.toml")
        monkeypatch.setenv("EARMARK_CAPTIONERS", str(service.config))
        monkeypatch.setenv("LISTENER_KEY", KEY)
        # A later stand-in may get this one's port, and must not find its answers.
        monkeypatch.setattr(
            "earmark.services.captioners.answers.cache_folder", lambda name: tmp_path / name
        )
        yield service
