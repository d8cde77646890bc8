"""Services with OpenAI's chat completions API, as captioners and for many requests at once."""

import base64
import io
import json
import os
import re
import time
from collections.abc import Callable, Generator, Iterable
from contextlib import closing
from dataclasses import replace
from multiprocessing.pool import ThreadPool
from pathlib import PurePath
from queue import SimpleQueue
from typing import Any, Literal, TypeVar
from urllib.parse import urlsplit

from pydantic import Field, HttpUrl, JsonValue, field_validator

from earmark.audio.sounds import Sound
from earmark.errors import InputError
from earmark.services.captioners.answers import Answer, Answers, Item, storable
from earmark.services.captioners.base import USUAL_SECONDS, BaseCaptioner, CaptionerConfig, Text
from earmark.services.chat import ChatClient, FilteredError, GarbledError, RefusedError, ServerError
from earmark.services.http import is_loopback, is_public

Content = str | list[dict[str, Any]]
Result = TypeVar("Result")

MAX_FAILURES = 10  # In a row, besides those of the requests that were under way with them.


PROMPTS = {
    "en": "Describe the sounds in this recording in one English sentence. Say only what can be "
    "heard, and reply with the sentence alone.",
    "zh": "请用一句中文描述这段录音里的声音。只写能听到的内容，只回复这一句话。",
}
_OTHER_PROMPT = (
    "Describe the sounds in this recording in one sentence, in the language whose code is "
    "“{language}”. Say only what can be heard, and reply with the sentence alone."
)
# They give no example with times or a sound, which small models would copy.
_TIMED_PROMPT = (
    "List the sounds in this recording, with a line for each time that one is heard, in the form "
    "“START - END: SENTENCE”. START and END are in seconds, and SENTENCE describes that one sound "
    "in {language}. Sounds may overlap. Say only what can be heard, and reply with the lines alone."
)
TIMED_PROMPTS = {
    "en": _TIMED_PROMPT.format(language="English"),
    "zh": "请列出这段录音里的声音，每出现一次写一行，格式为“开始 - 结束: 句子”。"
    "开始和结束以秒为单位，句子用中文描述这一种声音。声音可以重叠。只写能听到的内容，只回复这些行。",
}
_OTHER_TIMED_PROMPT = _TIMED_PROMPT.format(language="the language whose code is “{language}”")

_TAKES_NO_TEXT = re.compile(r"qwen.*omni.*captioner", re.I)
_NEEDS_AUDIO = re.compile(r"gpt-.*audio", re.I)


class UnknownLimitError(InputError):
    """A clip is long, and the settings do not say how much the model hears. It stops the run."""


class ServiceConfig(CaptionerConfig, frozen=True):
    # Without a password or a query, where a key would be logged with the address.
    url: str = Field(pattern=r"^https?://[^\s@?#]+$", examples=['"http://127.0.0.1:8080/v1"'])
    key_env: str = Field("", pattern=r"^[A-Za-z_]\w*$", examples=['"QWEN_KEY"'])
    prompt: Text | dict[str, Text] | Literal[False] = Field(
        "", examples=['"…" | { en = "…", zh = "…" } | false']
    )
    timed_prompt: Text | dict[str, Text] = Field("", examples=['"…" | { en = "…", zh = "…" }'])
    parallel: int = Field(4, ge=1, le=256, examples=["8 (1 … 256)"])
    max_seconds: float | None = Field(None, ge=1, le=3600, examples=["30 (1 … 3600)"])
    sample_rate: int = Field(16_000, ge=8000, le=48_000, examples=["16000 (8000 … 48000)"])
    stream: bool = Field(False, examples=["true"])
    data_url: bool | None = Field(None, examples=["true"])
    parameters: dict[str, JsonValue] = Field({}, examples=["{ max_tokens = 200 }"])
    # Whether it is the judge for the metric of this name. A text replaces the instructions.
    judge: bool | Text = Field(False, examples=['true | "…"'])
    judge_audio: bool | Text = Field(False, examples=['true | "…"'])

    @field_validator("url")
    @classmethod
    def _check_url(cls, url: str) -> str:
        HttpUrl(url)  # Its normal form would change the keys of cached answers.
        return url

    @field_validator("parameters")
    @classmethod
    def _check_parameters(cls, parameters: dict[str, Any]) -> dict[str, Any]:
        json.dumps(parameters, allow_nan=False)
        if parameters.keys() & {"model", "messages", "stream", "n"}:
            raise ValueError("Earmark sets these itself")
        return parameters

    @property
    def remote_host(self) -> str:
        return "" if is_loopback(self.url) else urlsplit(self.url).hostname or ""

    @property
    def wants_data_url(self) -> bool:
        """Alibaba takes audio only as a URL, and the others only as bare base64."""
        is_alibaba = self.remote_host.endswith(".aliyuncs.com")
        return is_alibaba if self.data_url is None else self.data_url

    @property
    def keeps_answers(self) -> bool:
        """By default, whether it may charge for them: it is on the internet and takes a key."""
        is_paid = bool(self.key_env) and is_public(self.url)
        return is_paid if self.keep_answers is None else self.keep_answers

    @property
    def takes_text(self) -> bool:
        return self.prompt is not False and not _TAKES_NO_TEXT.search(self.model)

    @property
    def needs_audio(self) -> bool:
        """OpenAI's audio models refuse a request that is text alone."""
        return bool(_NEEDS_AUDIO.search(self.model))

    def check_length(self, clip: str, seconds: float) -> None:
        if self.max_seconds is None and seconds >= USUAL_SECONDS + 1:
            raise UnknownLimitError(
                "%(clip)s lasts over %(limit)s s, and many models hear only that much. In "
                "captioners.toml, set max_seconds of [%(name)s] to what its model hears. Or cut "
                "the recording into windows, as with --window %(limit)s.",
                clip=clip,
                limit=USUAL_SECONDS,
                name=self.name,
            )

    def prompt_for(self, language: str, *, for_times: bool = False) -> str:
        """Empty for a model that takes audio alone."""
        if not self.takes_text:
            return ""
        codes = (language, language.partition("-")[0])
        given, usual, other = (
            (self.timed_prompt, TIMED_PROMPTS, _OTHER_TIMED_PROMPT)
            if for_times
            else (self.prompt, PROMPTS, _OTHER_PROMPT)
        )
        own = given if isinstance(given, dict) else dict.fromkeys(codes, given or "")
        found = (prompts.get(code) for prompts in (own, usual) for code in codes)
        return next(filter(None, found), other.format(language=language))

    def key(self) -> str:
        key = os.environ.get(self.key_env, "").strip()
        if self.key_env and not (key and key.isascii() and key.isprintable()):
            raise InputError(
                "The environment variable %(variable)s must hold the key of %(name)s.",
                # A key that was pasted in place of the variable's name must not be shown.
                variable=self.key_env if self.key_env.isupper() else "(key_env)",
                name=self.name,
            )
        return key

    def fingerprint(self) -> object:
        return [self.url.rstrip("/"), self.model, self.sample_rate, self.parameters]


class ServiceCaptioner(BaseCaptioner):
    kind = "service"

    def __init__(self, config: ServiceConfig, prompt: str) -> None:
        self.config, self.model, self.prompt = config, config.model, prompt
        self.name, self.host, self.parallel = config.name, config.remote_host, config.parallel
        self.keeps_answers = config.keeps_answers

    def settings(self) -> dict[str, Any]:
        return {"sample_rate": self.config.sample_rate, **self.config.parameters}

    def fingerprint(self) -> object:
        return [self.config.fingerprint(), self.prompt]

    def check_lengths(self, clips: Iterable[tuple[str, float]]) -> None:
        if self.config.max_seconds is None:  # Otherwise the recordings need not be measured.
            for name, seconds in clips:
                self.config.check_length(name, seconds)

    def replies(self, sounds: Iterable[Sound]) -> Answers[Sound]:
        def content(sound: Sound) -> list[dict[str, Any]]:
            return audio_content(self.config, sound, self.prompt)

        return ask_service(self.config, sounds, content)


def ask_service(
    service: ServiceConfig, items: Iterable[Item], content_of: Callable[[Item], Content]
) -> Answers[Item]:
    """Each item with the reply to its content. An `InputError` of `content_of` is that item's."""
    client = _client(service)

    def ask(item: Item) -> tuple[Item, Answer]:
        try:
            content = content_of(item)
        except UnknownLimitError:
            raise
        except InputError as error:
            return item, Answer(error=error, is_final=False)
        return item, _request(client, content)

    with closing(client), closing(in_parallel(ask, items, service.parallel)) as answers:
        yield from _stopping_if_all_fail(answers, MAX_FAILURES + service.parallel)


def audio_content(service: ServiceConfig, sound: Sound, text: str) -> list[dict[str, Any]]:
    """A message's content: the sound, and then the text if there is one."""
    from earmark.audio.decoding import read_windows, write_wav  # Pages must not load FFmpeg.

    rate, limit = service.sample_rate, service.max_seconds or USUAL_SECONDS + 1
    with sound.fetch() as path:
        samples = next(read_windows(path, rate, limit + 1, sound.name))
    service.check_length(sound.name, len(samples) / rate)
    if len(samples) > (limit + 0.05) * rate:  # Encoders add a few milliseconds.
        raise InputError(
            "It is longer than the %(limit)s s that %(name)s takes. Cut it, or use windows.",
            limit=f"{limit:g}",
            name=service.name,
        )
    write_wav(wav := io.BytesIO(), [samples], rate)
    data = base64.b64encode(wav.getvalue()).decode()
    prefix = "data:;base64," if service.wants_data_url else ""
    audio = {"type": "input_audio", "input_audio": {"data": prefix + data, "format": "wav"}}
    return [audio, {"type": "text", "text": text}] if text else [audio]


def in_parallel(
    function: Callable[[Item], Result], items: Iterable[Item], limit: int
) -> Generator[Result, None, None]:
    """The results in the order in which they end.

    A call starts only once the caller has dealt with an earlier result, so a crash loses at most
    `limit` of them. The pool's threads are daemons, so stopping does not wait for a slow request.
    """
    ended: SimpleQueue[Any] = SimpleQueue()

    def next_result() -> Result:
        if isinstance(result := ended.get(), BaseException):
            raise result
        return result

    running = 0
    with ThreadPool(limit) as pool:
        for item in items:
            if running == limit:
                yield next_result()
                running -= 1
            pool.apply_async(function, [item], callback=ended.put, error_callback=ended.put)
            running += 1
        for _ in range(running):
            yield next_result()


def _client(service: ServiceConfig) -> ChatClient:
    return ChatClient(
        service.model,
        service.key(),
        service.url,
        key_setting=f"[{service.name}] key_env",
        model_setting=f"[{service.name}] model, url",
        parameters=service.parameters,
        stream=service.stream,
        timeout=service.timeout,
    )


def _request(client: ChatClient, content: Content) -> Answer:
    began = time.monotonic()
    try:
        reply = client.complete([{"role": "user", "content": content}])
    except (RefusedError, GarbledError, ServerError) as error:
        is_final = not isinstance(error, ServerError)
        return Answer(error=error, seconds=time.monotonic() - began, is_final=is_final)
    model = PurePath(reply.model)  # llama.cpp gives the path of its file.
    answer = Answer(
        reply.text,
        input_tokens=reply.input_tokens,
        output_tokens=reply.output_tokens,
        seconds=time.monotonic() - began,
        model=storable(model.name if model.is_absolute() else reply.model)[:200],
    )
    return replace(answer, text="", error=reply.error) if reply.error else answer


def _stopping_if_all_fail(answers: Iterable[tuple[Item, Answer]], limit: int) -> Answers[Item]:
    """Passes answers on, and raises if the failures look like the service's and not the items'.

    Until the service has answered once, a refusal may come from a wrong setting. Such refusals
    are held back, so that the cache does not keep them after the setting is corrected.
    """
    held: list[tuple[Item, Answer]] = []
    has_answered, failures = False, 0
    for item, answer in answers:
        error = answer.error
        if not answer.is_final or isinstance(error, FilteredError):
            failures += isinstance(error, ServerError)
            yield item, answer
        elif isinstance(error, RefusedError | GarbledError) and not has_answered:
            failures += 1
            held.append((item, answer))
        else:
            has_answered, failures = True, 0
            yield from [*held, (item, answer)]
            held.clear()
        if failures == limit:
            raise InputError(
                "Stopped after %(count)s requests in a row failed. The last: %(cause)s",
                count=limit,
                cause=error,
            )
    yield from ((item, replace(answer, is_final=False)) for item, answer in held)
