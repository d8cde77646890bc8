"""The base class of feature extractors."""

from abc import ABC, abstractmethod
from collections.abc import Iterable
from typing import Any

import torch
from torch import Tensor

from earmark.audio.decoding import Samples, read_windows
from earmark.audio.sounds import Sound


class Extractor(ABC):
    """Turns mono sound into a tensor of (frames, width)."""

    name: str
    version = 1  # Raise it in a subclass with any change to its output.
    rate: int  # The sample rate that it expects.
    window: float  # The longest input to `extract`, in seconds.

    @property
    def settings(self) -> dict[str, Any]:
        """Everything that the output depends on, besides the sound. It keys the feature cache."""
        return {"name": self.name, "version": self.version}

    @abstractmethod
    def extract(self, samples: Samples) -> Tensor:
        """The frames of at most one window; at least one frame, however short the sound."""

    def of_sound(self, sound: Sound) -> Tensor:
        with sound.fetch() as path:
            return self._extract_windows(read_windows(path, self.rate, self.window, sound.name))

    def of_samples(self, samples: Samples) -> Tensor:
        length = round(self.window * self.rate)
        windows = (samples[at : at + length] for at in range(0, len(samples), length))
        return self._extract_windows(windows)

    @torch.no_grad()
    def _extract_windows(self, windows: Iterable[Samples]) -> Tensor:
        parts: list[Tensor] = []
        for window in windows:
            # A last few samples past a window's end would get a whole frame of padding.
            if not parts or len(window) >= self.rate // 10:
                parts.append(self.extract(window))
        return torch.cat(parts)
