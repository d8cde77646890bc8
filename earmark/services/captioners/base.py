"""The interface of all captioners. Importing it, or making a captioner, loads no model."""

import re
from abc import ABC, abstractmethod
from collections.abc import Iterable
from contextlib import closing
from dataclasses import replace
from itertools import chain, islice
from typing import Annotated, Any

from pydantic import BaseModel, Field

from earmark.audio.sounds import Sound
from earmark.errors import InputError
from earmark.files.cues import MAX_WINDOW, MIN_WINDOW
from earmark.messages import Message, phrase
from earmark.services.captioners.answers import Answer, AnswerCache, Answers, digest, with_cache
from earmark.text.replies import clean_reply

MAX_CHARACTERS = 2000
USUAL_SECONDS = 30  # What many models hear of a clip. They drop the rest without a word.
CHECKED_CLIPS = 3

_UNREADABLE = re.compile("[\x00-\x1f\x7f\ud800-\udfff\ufffd]")
_QUOTED = re.compile(r'["“「]([^"“”「」]*)["”」]')


Text = Annotated[str, Field(pattern=r"^[^\x00]*$")]


class CaptionerConfig(BaseModel, strict=True, frozen=True, extra="forbid", defer_build=True):
    """A table of captioners.toml. A setting's example is shown when its value is wrong."""

    name: str
    model: Text = Field("", examples=['"Qwen/Qwen2-Audio-7B-Instruct"'])
    timeout: float = Field(120, ge=0.1, le=86_400, examples=["120 (0.1 … 86400)"])
    keep_answers: bool | None = Field(None, examples=["true"])
    # For timed captions: whether its replies have times, and how many seconds it gets at once.
    tells_times: bool | None = Field(None, examples=["true"])
    window: float | None = Field(None, ge=MIN_WINDOW, le=MAX_WINDOW, examples=["5 (1 … 600)"])


class BaseCaptioner(ABC):
    kind: str
    name: str
    model = ""  # Its name, for reports.
    host = ""  # Where the audio is sent; empty if it stays on this machine.
    prompt = ""  # Only a service has one.
    parallel = 1
    keeps_answers = False  # Whether later runs use its answers. See `caption`.

    def details(self) -> dict[str, Any]:
        """What is stored with its captions, and so holds no address, command or key."""
        return {
            "kind": self.kind,
            "captioner": self.name,
            "model": self.model,
            "prompt": self.prompt,
            "settings": self.settings(),
        }

    def settings(self) -> dict[str, Any]:
        """What else a report should state about it."""
        return {}

    @abstractmethod
    def fingerprint(self) -> object:
        """Everything that an answer depends on besides the audio, as JSON values."""

    @abstractmethod
    def replies(self, sounds: Iterable[Sound]) -> Answers[Sound]:
        """Each sound with its answer as it was written, in any order and without the cache.

        `sounds` is read as needed, on the caller's thread. Raises `InputError` if the run cannot
        go on.
        """

    def ask(self, sounds: Iterable[Sound]) -> Answers[Sound]:
        """Like `replies`, with each one cleaned to a caption."""
        with closing(self.replies(sounds)) as replies:
            for sound, reply in replies:
                yield sound, as_caption(reply)

    def check_lengths(self, clips: Iterable[tuple[str, float]]) -> None:  # noqa: B027
        """Raises if it might hear only a part of one of the clips, given as names and seconds."""

    def caption(
        self,
        sounds: Iterable[Sound],
        run: object,
        cache: AnswerCache | None = None,
        retry_failed: bool = False,
    ) -> Answers[Sound]:
        """Like `ask`, but reuses the answers that are known to be this model's.

        A paid service's model is known by its name, so its answers are kept for good. The weights
        behind a command or one's own server change under the same name. Their answers are kept
        only until the run ends, and resume it only if the captioner still gives them. `run`
        says, in JSON values, what the run is to caption.
        """
        cache, settings = cache or AnswerCache(), digest(self.fingerprint())
        prefix = "" if self.keeps_answers else digest(settings, run)[:16]

        def key_of(sound: Sound) -> str:
            return prefix + digest(settings, sound.content_hash)[len(prefix) :]

        if prefix and cache.has_any(prefix):
            rest = iter(sounds)
            first = list(islice(rest, 3 * CHECKED_CLIPS))
            sounds = chain(first, rest)
            kept = ((sound, cache.get(key_of(sound))) for sound in first)
            if not self.still_gives({sound: old.text for sound, old in kept if old and old.text}):
                cache.delete_all(prefix)
        with closing(with_cache(self.ask, sounds, key_of, cache, retry_failed)) as answers:
            for sound, answer in answers:
                yield sound, as_caption(answer)  # Release 1.1.0 kept answers in their wrapping.
        if prefix:
            cache.delete_all(prefix)

    def still_gives(self, captions: dict[Sound, str]) -> bool:
        """Whether it repeats the first few of its earlier captions, as an unchanged model does."""
        answers = list(self.ask(islice(captions, CHECKED_CLIPS)))
        return bool(answers) and all(answer.text == captions[sound] for sound, answer in answers)

    @property
    def notice(self) -> Message:
        """Says where the audio goes. It is shown and never raised."""
        return audio_notice(self.name, self.host)


def audio_notice(name: str, host: str) -> Message:
    """Where the audio goes, as a message that a page can translate."""
    if host:
        return Message(
            "The audio leaves this machine: it is sent to %(host)s, which may charge for it.",
            host=host,
        )
    return Message("%(name)s runs on this machine.", name=name)


def as_caption(answer: Answer) -> Answer:
    """The answer with its text as a caption of one line, or else with an error."""
    if answer.error or answer.removed is not None:
        return answer
    cleaned = clean_reply(answer.text)
    text, removed = " ".join(cleaned.text.split()), list(cleaned.removed)
    if quoted := _QUOTED.fullmatch(text):
        text, removed = quoted[1].strip(), [*removed, phrase("quotation marks")]
    answer = replace(answer, removed=removed)
    if not text:
        error = InputError("The answer is empty.")
    elif _UNREADABLE.search(text) or not any(map(str.isalnum, text)):
        error = InputError("The answer is garbled: %(text)s", text=ascii(text[:80]))
    elif len(text) > MAX_CHARACTERS:
        error = InputError("The answer has over %(limit)s characters.", limit=MAX_CHARACTERS)
    else:
        return replace(answer, text=text)
    return replace(answer, text="", error=error)
