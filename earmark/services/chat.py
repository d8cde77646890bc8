"""The client for every service that offers OpenAI's chat completions API."""

import re
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import KW_ONLY, dataclass, field
from typing import Any, NamedTuple

from earmark.errors import InputError
from earmark.messages import phrase
from earmark.services.http import (
    FaultError,
    TransientError,
    client_for,
    json_of,
    post,
    retry_after,
    with_retries,
)

Message = Mapping[str, Any]

# Services agree on few statuses and codes, so these go by the words of their errors.
_NO_CREDIT = re.compile(
    r"insufficient_quota|credit_balance_exhausted|_(spend|usage)_limit_exceeded|Arrearage"
)
_WRONG_KEY = re.compile(r"invalid_api_key|API key (not valid|expired)|valid API key", re.I)
_WRONG_MODEL = re.compile(r"model_not_found|model ('.*' )?not (found|exist)", re.I)
_NO_AUDIO = re.compile(
    r"audio input is not supported|not a multimodal model|(does not|doesn't) support audio"
    r"|either text or image_url|At most 0 audio",
    re.I,
)
_STREAM_ONLY = re.compile(
    r"only supports? (with )?stream|does not support http call|false for non-stream", re.I
)
_NO_TEXT_ALONE = re.compile(r"either input content or output modality contain audio", re.I)
_NO_QUOTA = re.compile(r"limit: 0\b(?!\.\d)|doesn't have a free quota tier")
_FILTERED = re.compile(r"data_?inspection|content.(filter|policy|exists risk)|flagged", re.I)

# Finish reasons: OpenAI's and other servers' for a normal stop, and those of a server's failure.
_STOPPED = {"stop", "eos", "eos_token", "stop_sequence", "end_turn"}
_INTERRUPTED = {"abort", "error", "insufficient_system_resource"}


class RefusedError(InputError):
    """The service refuses this request, and may answer others.

    Services share no code for a content filter, so this is every error that is not known to be
    about the account, the address or the load.
    """


class FilteredError(RefusedError):
    """A refusal that is known to be about what this request holds."""


class GarbledError(InputError):
    """The reply is not a chat completion."""


class ServerError(InputError):
    """The request failed on the server each time that it was tried."""


class _BusyError(TransientError):
    backoff = (0.5, 1, 2, 4, *[8] * 8)  # Outlasts a limit per minute.


class Reply(NamedTuple):
    text: str
    error: InputError | None = None  # Why the text is not whole.
    input_tokens: int | None = None
    output_tokens: int | None = None
    model: str = ""  # As the service names it, often with a version.


@dataclass
class ChatClient:
    """Threads may share one. Errors name `key_setting` or `model_setting` as what to check."""

    model: str
    key: str = field(repr=False)
    url: str
    _: KW_ONLY
    key_setting: str = "key"
    model_setting: str = "model, url"
    parameters: Mapping[str, Any] = field(default_factory=dict)
    stream: bool = False  # Turns on by itself for a model that answers in no other way.
    timeout: float = 180

    def __post_init__(self) -> None:
        self._http = client_for(self.url)
        self._defaults = {"temperature": 0}  # Until the service refuses them.

    def complete(self, messages: Sequence[Message]) -> Reply:
        """Raises one of this module's errors, or a plain `InputError` if no request can succeed."""
        try:
            return with_retries(self.model, lambda: self._attempt(messages))
        except InputError as error:
            if isinstance(cause := error.__cause__, FaultError):
                raise ServerError(
                    "%(model)s failed on each try (%(reason)s).",
                    model=self.model,
                    reason=str(cause),
                ) from None
            raise

    def close(self) -> None:
        """Closes its connections. A request that is waiting to be retried is not sent."""
        self._http.close()

    def _attempt(self, messages: Sequence[Message]) -> Reply:
        request: dict[str, Any] = {"model": self.model, "messages": messages}
        defaults = self._defaults
        if is_stream := self.stream:
            request |= {"stream": True, "stream_options": {"include_usage": True}}
        response = post(
            self._http,
            f"{self.url.rstrip('/')}/chat/completions",
            self.timeout,
            json={**request, **defaults, **self.parameters},
            headers={"Authorization": f"Bearer {self.key or 'none'}"},
        )
        if response.is_success:
            return self._read(_chunks_of(response.content), is_stream)
        if not is_stream and _STREAM_ONLY.search(response.text):
            self.stream = True
            return self._attempt(messages)
        if defaults and response.status_code in (400, 422) and "temperature" in response.text:
            self._defaults = {}
            return self._attempt(messages)
        body = json_of(response.content) or response.text
        cause = body.get("error", body) if isinstance(body, dict) else body
        raise self._error_for(response.status_code, cause, retry_after(response))

    def _read(self, chunks: Iterable[Any], is_stream: bool) -> Reply:
        """Joins the chunks of a stream. A plain response is read as one chunk."""
        parts: list[str] = []
        usage: dict[str, Any] = {}
        refusal, finish_reason, model = "", "", ""
        for body in chunks:
            if not isinstance(body, dict):
                raise self._not_a_completion()
            match body:
                case {"error": cause} | {"choices": [{"error": cause}]} if cause:
                    raise self._error_for(200, cause)
                case {"choices": [{"delta": dict(message)} | {"message": dict(message)} as choice]}:
                    parts.append(self._text_of(message))
                    refusal += str(message.get("refusal") or "")
                    finish_reason = str(choice.get("finish_reason") or finish_reason).lower()
                case {"choices": [{"finish_reason": str(reason)}]}:
                    finish_reason = reason.lower()
            model = str(body.get("model") or model)
            usage = found if isinstance(found := body.get("usage"), dict) else usage
        if refusal or "content_filter" in finish_reason:
            raise self._refusal(FilteredError, 200, refusal or finish_reason)
        if is_stream and not finish_reason:
            raise FaultError("the stream ended early")
        if finish_reason in _INTERRUPTED:
            raise FaultError(f"finish_reason = {finish_reason}")
        if not parts and not finish_reason:
            raise self._not_a_completion()
        counts = [usage.get(name) for name in ("prompt_tokens", "completion_tokens")]
        sent, received = (count if isinstance(count, int) else None for count in counts)
        return Reply("".join(parts), _why_unfinished(finish_reason), sent, received, model)

    def _text_of(self, message: Message) -> str:
        if not isinstance(content := message.get("content") or "", str):
            raise self._not_a_completion()
        return content

    def _error_for(self, status: int, body: object, wait: float = 0) -> Exception:
        text = str(body)
        match body:
            case {"message": str(message)} | [{"error": {"message": str(message)}}, *_]:
                pass  # Gemini sends a list.
            case _:
                message = str(body or "")
        if "#token-limit" in text:  # Alibaba's limit per minute has the code for no credit.
            return _BusyError(f"HTTP {status}", wait)
        if status == 402 or _NO_CREDIT.search(text):
            return InputError(
                "The account for %(model)s has run out of credit. Top it up and try again: its "
                "answers so far are kept.",
                model=self.model,
            )
        if status == 429 and _NO_QUOTA.search(text):  # Gemini's, which no wait lifts.
            return InputError(
                "The account has no quota for %(model)s. Turn on billing, or choose another model.",
                model=self.model,
            )
        if status == 401 or _WRONG_KEY.search(text):  # Its own message quotes part of the key.
            return InputError(
                "The service rejects the key. Check %(setting)s.", setting=self.key_setting
            )
        if status == 404 or _WRONG_MODEL.search(text):
            return InputError(
                "The service has no model %(model)s at this address, which usually ends in /v1. "
                "Check %(setting)s.",
                model=self.model,
                setting=self.model_setting,
            )
        if _NO_AUDIO.search(text):
            return InputError(
                "%(model)s does not take audio: %(message)s",
                model=self.model,
                message=self._without_key(message),
            )
        if _NO_TEXT_ALONE.search(text):
            return InputError(
                "%(model)s takes no request without audio. Choose a text model for this.",
                model=self.model,
            )
        if status in (429, 503):
            return _BusyError(f"HTTP {status}", wait)
        if status in (408, 409) or status >= 500:
            return FaultError(f"HTTP {status}: {self._without_key(message)}", wait)
        if _FILTERED.search(text):
            return self._refusal(FilteredError, status, message)
        return self._refusal(InputError if status == 403 else RefusedError, status, message)

    def _refusal(self, kind: type[InputError], status: int, message: str) -> InputError:
        template = phrase("The service refuses the request (HTTP %(status)s): %(message)s")
        return kind(template, status=status, message=self._without_key(message))

    def _without_key(self, message: str) -> str:
        return (message.replace(self.key, "…") if self.key else message)[:300]

    def _not_a_completion(self) -> GarbledError:
        return GarbledError(
            "The answer is not a chat completion. Check %(setting)s.", setting=self.model_setting
        )


def _why_unfinished(finish_reason: str) -> InputError | None:
    if finish_reason in _STOPPED or not finish_reason:  # Only a stream must state one.
        return None
    if finish_reason == "length":
        return InputError("The answer was cut off at the limit on its tokens.")
    return InputError("The answer did not end normally: %(reason)s.", reason=finish_reason[:80])


def _chunks_of(body: bytes) -> list[Any]:
    """The JSON of the whole body, or else of each server-sent event that arrived whole."""
    if whole := json_of(body):
        return [whole]
    events = [line[5:].strip() for line in body.split(b"\n")[:-1] if line.startswith(b"data:")]
    return [json_of(event) for event in events if event not in (b"", b"[DONE]")]
