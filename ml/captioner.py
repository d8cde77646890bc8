"""Captions sounds with a trained model: for training, projects, the command and Python alike."""

from __future__ import annotations

import functools
import time
from collections.abc import Callable, Iterable, Iterator, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Any

from earmark.audio.sounds import Sound
from earmark.errors import InputError
from earmark.progress import batched
from earmark.services.captioners.answers import Answer, Answers
from earmark.services.captioners.base import BaseCaptioner
from earmark.text.tokens import join_words

if TYPE_CHECKING:  # The web process lists captioners, and must not import torch.
    from torch import Tensor

    from ml.features.cache import FeatureCache
    from ml.model import TrainedModel

BATCH = 32


class TrainedCaptioner(BaseCaptioner):
    kind = "trained"

    def __init__(
        self, name: str, load: Callable[[], TrainedModel], features: FeatureCache | None = None
    ) -> None:
        """`load` is called once, at first use. `features` is the cache that training filled."""
        self.name, self.load, self.features = name, functools.cache(load), features

    @classmethod
    def from_folder(cls, folder: Path) -> TrainedCaptioner:
        from ml.model import load_model

        model = load_model(folder)
        return cls(folder.name, lambda: model)

    def fingerprint(self) -> object:
        return None

    def caption(self, sounds: Iterable[Sound], *args: Any, **kwargs: Any) -> Answers[Sound]:
        """Keeps no answers, since they take little time and cost nothing."""
        return self.replies(sounds)

    def replies(self, sounds: Iterable[Sound]) -> Answers[Sound]:
        for batch in batched(sounds, BATCH):
            yield from self._caption_batch(self.load(), batch)

    def _caption_batch(self, model: TrainedModel, sounds: Sequence[Sound]) -> Answers[Sound]:
        readable: list[Sound] = []
        unreadable: list[tuple[Sound, Answer]] = []

        def features() -> Iterator[Tensor]:
            read = self.features.read if self.features else model.extractor.of_sound
            for sound in sounds:
                try:
                    frames = read(sound)
                except InputError as error:
                    unreadable.append((sound, Answer(error=error)))
                else:
                    readable.append(sound)
                    yield frames

        began = time.monotonic()
        captions = model.generate(features())
        seconds = (time.monotonic() - began) / len(sounds)
        yield from unreadable
        for sound, words in zip(readable, captions, strict=True):
            error = None if words else InputError("The answer is empty.")
            yield sound, Answer(join_words(words), error, words, seconds=seconds)
