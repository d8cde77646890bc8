"""Servers on loopback that speak Baidu's and OpenAI's protocols. They translate to upper case."""

import hashlib
import json
import threading
from http.server import BaseHTTPRequestHandler, HTTPServer
from urllib.parse import parse_qsl

import pytest

APP_ID, KEY = "2026000001", "not-a-real-key"


class StandIn(HTTPServer):
    def __init__(self):
        super().__init__(("127.0.0.1", 0), Handler)
        self.url = f"http://127.0.0.1:{self.server_port}"
        self.requests = []
        self.billed = []  # Every text that was translated, and so paid for.
        self.script = []  # (status, body, headers) for the next requests; None answers normally.


class BaiduStandIn(StandIn):
    def answer(self, path, headers, body):
        form = dict(parse_qsl(body))
        self.requests.append(form)
        signed = f"{form['appid']}{form['q']}{form['salt']}{KEY}"
        if form["appid"] != APP_ID:
            return baidu_error("52003")
        if form["sign"] != hashlib.md5(signed.encode()).hexdigest():
            return baidu_error("54001")
        if "forbidden" in form["q"]:
            return baidu_error("20003")
        lines = form["q"].split("\n")
        self.billed += lines
        return 200, {"trans_result": [{"src": line, "dst": line.upper()} for line in lines]}, {}


class OpenAIStandIn(StandIn):
    refusal = None

    def answer(self, path, headers, body):
        request = json.loads(body)
        self.requests.append(request)
        if path != "/v1/chat/completions":
            return openai_error(404, "unknown_url")
        if headers["Authorization"] != f"Bearer {KEY}":
            return openai_error(401, "invalid_api_key", headers["Authorization"])
        texts = json.loads(request["messages"][-1]["content"])
        if any("forbidden" in text for text in texts.values()):
            return self.refusal or completion(None, "content_filter")
        self.billed += texts.values()
        return completion(json.dumps({key: text.upper() for key, text in texts.items()}))


def baidu_error(code):
    return 200, {"error_code": code, "error_msg": "Some message"}, {}


def openai_error(status, code, message="Some message", **headers):
    return status, {"error": {"message": message, "type": "error", "code": code}}, headers


def completion(content, finish_reason="stop"):
    message = {"role": "assistant", "content": content, "refusal": ""}
    return 200, {"choices": [{"index": 0, "message": message, "finish_reason": finish_reason}]}, {}


class Handler(BaseHTTPRequestHandler):
    def do_POST(self):
        body = self.rfile.read(int(self.headers["Content-Length"])).decode()
        scripted = self.server.script.pop(0) if self.server.script else None
        status, answer, headers = scripted or self.server.answer(self.path, self.headers, body)
        self.send_response(status)
        for name, value in ({"Content-Type": "application/json"} | headers).items():
            self.send_header(name, value)
        self.end_headers()
        self.wfile.write(json.dumps(answer).encode())

    def log_message(self, *arguments):
        pass


def serve(server, monkeypatch, **settings):
    monkeypatch.setenv("no_proxy", "127.0.0.1")
    for name, value in settings.items():
        monkeypatch.setenv(f"EARMARK_{name}", value)
    threading.Thread(target=server.serve_forever, args=[0.01], daemon=True).start()
    with server:
        yield server
        server.shutdown()


@pytest.fixture
def baidu(monkeypatch):
    server = BaiduStandIn()
    yield from serve(server, monkeypatch, BAIDU_URL=server.url, BAIDU_APP_ID=APP_ID, BAIDU_KEY=KEY)


@pytest.fixture
def openai(monkeypatch):
    server = OpenAIStandIn()
    yield from serve(
        server, monkeypatch, OPENAI_URL=f"{server.url}/v1/", OPENAI_MODEL="mini", OPENAI_KEY=KEY
    )
