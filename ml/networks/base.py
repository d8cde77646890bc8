"""What the networks share: the vocabulary, the batch that they take, and their base class."""

from abc import ABC, abstractmethod
from collections.abc import Iterable, Sequence
from dataclasses import dataclass

import torch
from torch import Tensor, nn

PADDING, END = 0, 1
FIRST_WORD = 2
MAX_WORDS = 50  # In a caption that a model writes.


class Vocabulary:
    def __init__(self, words: Iterable[str]) -> None:
        self.words = list(words)
        self._ids = {word: number for number, word in enumerate(self.words, FIRST_WORD)}

    @classmethod
    def of(cls, captions: Iterable[Sequence[str]]) -> "Vocabulary":
        return cls(sorted({word for caption in captions for word in caption}))

    def __len__(self) -> int:
        return FIRST_WORD + len(self.words)

    def encode(self, caption: Sequence[str]) -> list[int]:
        return [*(self._ids[word] for word in caption), END]

    def decode(self, numbers: Iterable[int]) -> list[str]:
        return [self.words[number - FIRST_WORD] for number in numbers]


@dataclass(frozen=True)
class Batch:
    """Some clips with their captions. Each clip appears once, however many captions it has."""

    clips: Sequence[Tensor]  # Each (frames, width).
    words: Tensor  # (captions, longest), padded after each caption's end token.
    clip_of: Tensor  # For each caption, its index in `clips`.

    @property
    def targets(self) -> Tensor:
        return self.words[self.words != PADDING]

    def to(self, device: torch.device) -> "Batch":
        return Batch(self.clips, self.words.to(device), self.clip_of.to(device))


class Standardiser(nn.Module):
    """Scales each feature by the training clips' mean and deviation."""

    mean: Tensor
    deviation: Tensor

    def __init__(self, width: int) -> None:
        super().__init__()
        self.register_buffer("mean", torch.zeros(width))
        self.register_buffer("deviation", torch.ones(width))

    def fit(self, clips: Iterable[Tensor]) -> None:
        count = 0
        total, squares = torch.zeros(2, len(self.mean), dtype=torch.float64)
        for frames in map(Tensor.double, clips):
            count += len(frames)
            total += frames.sum(0)
            squares += frames.square().sum(0)
        deviation = (squares / count - (total / count).square()).clamp(min=0).sqrt()
        self.mean.copy_(total / count)
        # A feature that never varied in training would otherwise be magnified without limit.
        self.deviation.copy_(deviation.where(deviation > 1e-4, 1))

    def forward(self, frames: Tensor) -> Tensor:
        return (frames.to(self.mean) - self.mean) / self.deviation


class Network(nn.Module, ABC):
    def __init__(self, *, features: int, words: int, **sizes: int) -> None:
        super().__init__()
        self.dimensions = {"features": features, "words": words, **sizes}
        self.standardise = Standardiser(features)

    @property
    def device(self) -> torch.device:
        return self.standardise.mean.device

    @abstractmethod
    def forward(self, batch: Batch) -> Tensor:
        """A row of logits for each of the batch's targets."""

    @abstractmethod
    def generate(self, clips: Sequence[Tensor]) -> list[list[int]]:
        """The token ids of each clip's caption, without the end token."""
