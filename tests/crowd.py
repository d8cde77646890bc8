"""Scripted raters, who use a running site over HTTP as the rater's page does."""

import json
import time
from collections import Counter
from http.client import HTTPConnection, HTTPException
from urllib.parse import urlsplit

API = "/api/v1/projects/ward/"
ANSWERS = {"sounds": "脚步声，对话声", "sources": "医生", "qualities": "嘈杂", "location": "病房"}
PATIENCE_SECONDS = 90


class ScriptedRater:
    def __init__(self, site, token):
        self.connection = HTTPConnection("127.0.0.1", site.port, timeout=60)
        self.headers = {"Authorization": f"Bearer {token}", "Content-Type": "application/json"}
        self.acknowledged = []
        self.clips = []
        self.submit_seconds = []
        self.faults = Counter()

    def rate_one(self):
        """False once no clip is left."""
        desk = json.loads(self._insist("POST", f"{API}assignments/desk/"))
        if (assignment := desk["open"]) is None:
            return False
        to_load = (desk["ahead"] or assignment)["clip"]["audio_url"]
        self._insist("GET", urlsplit(to_load).path, Range="bytes=0-")
        caption = f"病房里医生和病人在说话，走廊传来脚步声，第 {assignment['id']} 条"
        annotation = json.dumps({"answers": ANSWERS, "caption": caption})
        began = time.perf_counter()
        self._insist("PUT", f"{API}assignments/{assignment['id']}/annotation/", annotation)
        self.submit_seconds.append(time.perf_counter() - began)
        self.acknowledged.append(caption)
        self.clips.append(assignment["clip"]["id"])
        return True

    def rate_all(self):
        while self.rate_one():
            pass

    def _insist(self, method, path, body=None, **headers):
        """Sends the same request until it succeeds, and counts whatever went wrong meanwhile."""
        deadline = time.monotonic() + PATIENCE_SECONDS
        while time.monotonic() < deadline:
            try:
                self.connection.request(method, path, body, self.headers | headers)
                response = self.connection.getresponse()
                content = response.read()
            except (OSError, HTTPException) as error:
                self.faults[type(error).__name__] += 1
                self.connection.close()
            else:
                if response.status < 300:
                    return content
                self.faults[response.status] += 1
            time.sleep(0.1)
        raise AssertionError(f"{method} {path} never succeeded: {self.faults}")


class ScriptedListener(ScriptedRater):
    def rate_one(self):
        """False once no sheet is left."""
        if not (content := self._insist("POST", f"{API}sheets/")):
            return False
        sheet = json.loads(content)
        self._insist("POST", f"{API}sheets/", json.dumps({"after": sheet["id"]}))
        self._insist("PUT", sheet["ratings_url"], json.dumps({"scores": scores_for(sheet)}))
        return True


def scores_for(sheet):
    """A valid answer to a sheet of any kind, as the API gave it."""
    ids = [caption["id"] for caption in sheet["captions"]]
    if sheet["kind"] == "pairs":
        return dict(zip(ids, ["better", "worse"], strict=True))
    return dict.fromkeys(ids, 2 if sheet["kind"] == "scale" else {"marked": [], "missing": []})
