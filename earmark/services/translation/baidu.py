"""Baidu's general text translation API, documented at https://fanyi-api.baidu.com/doc/21."""

import functools
import hashlib
import re
import secrets
import time
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, NamedTuple

import langcodes

from earmark.errors import InputError
from earmark.services.http import (
    TransientError,
    client_for,
    json_of,
    post,
    retry_after,
    with_retries,
)
from earmark.services.translation.translator import Language

if TYPE_CHECKING:
    import httpx

MAX_BYTES = 6000
TIMEOUT = 180


class AccountLimits(NamedTuple):
    requests_per_second: int
    characters: int  # In one request.


PLANS = {
    "standard": AccountLimits(1, 1000),
    "advanced": AccountLimits(10, 6000),
    "premium": AccountLimits(100, 6000),
}

# Baidu's codes are ISO 639-1 for these, its own for a few, and otherwise ISO 639-2/B.
_TWO_LETTERS = re.compile("cs|de|el|en|hi|hu|id|it|nl|pl|pt|ru|sk|th|tr|zh")
_OWN_CODES = {
    "fr": "fra",
    "ja": "jp",
    "km": "hkm",
    "ro": "rom",
    "sl": "slo",
    "zh-hant": "cht",
    "zh-hk": "cht",
    "zh-tw": "cht",
}
# Timeout, system error, too many requests, too many long requests: the least wait after each.
_TRANSIENT = {"52001": 0, "52002": 0, "54003": 1, "54005": 3}
_SUCCESS = "52000"
_DECLINED_CONTENT = "20003"


def sign(app_id: str, query: str, salt: str, key: str) -> str:
    return hashlib.md5(f"{app_id}{query}{salt}{key}".encode(), usedforsecurity=False).hexdigest()


@dataclass
class Baidu:
    app_id: str
    key: str = field(repr=False)
    plan: AccountLimits
    url: str
    _next_request: float = field(default=0, init=False)

    def translate(
        self, texts: Sequence[str], source: Language, target: Language
    ) -> Iterator[dict[str, str]]:
        direction = {"from": _baidu_code(source), "to": _baidu_code(target)}
        with client_for(self.url) as client:
            for batch in self._batches(texts):
                yield from self._translate(client, batch, direction)

    def _batches(self, texts: Sequence[str]) -> Iterator[list[str]]:
        batch: list[str] = []
        for text in texts:
            if batch and not self._fits([*batch, text]):
                yield batch
                batch = []
            batch.append(text)
        if batch:
            yield batch

    def _fits(self, texts: Sequence[str]) -> bool:
        query = "\n".join(texts)
        return len(query) <= self.plan.characters and len(query.encode()) <= MAX_BYTES

    def _translate(
        self, client: "httpx.Client", texts: Sequence[str], direction: dict[str, str]
    ) -> Iterator[dict[str, str]]:
        request = functools.partial(self._request, client, "\n".join(texts), direction)
        lines = with_retries("Baidu", request) if self._fits(texts) else None
        if lines is None and len(texts) > 1:
            # One sentence gets a whole request declined. Halving finds it and saves the rest.
            yield from self._translate(client, texts[: len(texts) // 2], direction)
            yield from self._translate(client, texts[len(texts) // 2 :], direction)
        elif lines and len(lines) == len(texts):
            yield {text: line["dst"] for text, line in zip(texts, lines, strict=True)}
        else:
            by_source = {line["src"]: line["dst"] for line in lines or []}
            yield {text: by_source.get(text, "") for text in texts}

    def _request(
        self, client: "httpx.Client", query: str, direction: dict[str, str]
    ) -> list[dict[str, str]] | None:
        """Baidu's answer for each line of the query, or None if it declines the content."""
        time.sleep(max(0, self._next_request - time.monotonic()))
        salt = str(secrets.randbelow(10**9))
        signature = sign(self.app_id, query, salt, self.key)
        form = {"q": query, **direction, "appid": self.app_id, "salt": salt, "sign": signature}
        response = post(client, self.url, TIMEOUT, data=form)
        self._next_request = time.monotonic() + 1 / self.plan.requests_per_second

        if response.status_code == 408 or response.is_server_error:
            raise TransientError(f"HTTP {response.status_code}", retry_after(response))
        body = found if isinstance(found := json_of(response.content), dict) else {}
        code = str(body.get("error_code", _SUCCESS))
        if code in _TRANSIENT:
            raise TransientError(f"{code} {body.get('error_msg', '')}".strip(), _TRANSIENT[code])
        if code == _DECLINED_CONTENT:
            return None
        if code != _SUCCESS:
            raise _error_for(code, body.get("error_msg", ""), direction)
        if "trans_result" not in body:
            raise InputError(
                "The answer (HTTP %(status)s) is not Baidu's. Check EARMARK_BAIDU_URL.",
                status=response.status_code,
            )
        return body["trans_result"]


def _baidu_code(language: Language) -> str:
    code = language.code.lower()
    base = code.partition("-")[0]
    if own := _OWN_CODES.get(code) or _OWN_CODES.get(base):
        return own
    if _TWO_LETTERS.fullmatch(base) or not langcodes.tag_is_valid(base):
        return base
    return langcodes.get(base, normalize=False).to_alpha3(variant="B")


def _error_for(code: str, message: str, direction: dict[str, str]) -> InputError:
    match code:
        case "52003":
            return InputError(
                "Baidu does not know the app id, or translation is not enabled for it. "
                "Check EARMARK_BAIDU_APP_ID."
            )
        case "54001":
            return InputError("Baidu rejects the signature. Check EARMARK_BAIDU_KEY.")
        case "54004":
            return InputError(
                "The Baidu account has run out of credit. Top it up and start the translation "
                "again: what was translated is kept."
            )
        case "58000" | "58003":
            return InputError(
                "Baidu does not accept this server's IP address (error %(code)s).", code=code
            )
        case "58001":
            return InputError(
                "Baidu does not translate from %(source)s to %(target)s on this account's plan.",
                source=direction["from"],
                target=direction["to"],
            )
        case "58002" | "90107":
            return InputError(
                "The Baidu account's translation service is switched off or not yet verified "
                "(error %(code)s).",
                code=code,
            )
    return InputError("Baidu answers with error %(code)s: %(message)s", code=code, message=message)
