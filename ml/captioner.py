"""A model trained here, behind the interface of all captioners."""

import time
from collections.abc import Callable, Iterable
from contextlib import AbstractContextManager
from pathlib import Path
from typing import TYPE_CHECKING, Any

from earmark.audio.sounds import Sound
from earmark.errors import InputError
from earmark.services.captioners.answers import Answer, Answers
from earmark.services.captioners.base import BaseCaptioner
from earmark.text.tokens import join_words

if TYPE_CHECKING:
    from ml.model import Captioner


class TrainedCaptioner(BaseCaptioner):
    def __init__(self, name: str, fetch: Callable[[], AbstractContextManager[Path]]) -> None:
        """`fetch` gives the model's folder."""
        self.name, self.fetch = name, fetch
        self.model: Captioner | None = None

    def details(self) -> dict[str, Any]:
        return {
            "kind": "trained",
            "captioner": self.name,
            "model": "",
            "prompt": "",
            "settings": {},
        }

    def fingerprint(self) -> object:
        return None

    def caption(self, sounds: Iterable[Sound], *args: Any, **kwargs: Any) -> Answers[Sound]:
        """Uses no cache: its answers take little time, and cost nothing."""
        return self.ask(sounds)

    def load(self, folder: Path) -> "Captioner":
        from ml.model import load_model  # Keeps torch out of the web process.

        self.model = self.model or load_model(folder)
        return self.model

    def ask(self, sounds: Iterable[Sound]) -> Answers[Sound]:
        with self.fetch() as folder:
            model = self.load(folder)
            for sound in sounds:
                began = time.monotonic()
                try:
                    (words,) = model.caption_all([sound], use_cache=False)
                except InputError as error:
                    yield sound, Answer(error=error, is_final=False)
                    continue
                problem = None if words else InputError("The answer is empty.")
                seconds = time.monotonic() - began
                yield sound, Answer(join_words(words), problem, words, seconds=seconds)
