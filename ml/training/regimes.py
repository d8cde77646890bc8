"""How each model is trained: its optimiser, learning rate, batches and stopping rule."""

import math
from abc import ABC, abstractmethod
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass

import torch
from torch.optim import Optimizer

from ml.networks.base import Batch, Network
from ml.networks.gru import GruNetwork
from ml.training.recipe import Recipe
from ml.training.steps import Loss, one_step, steps_with_cached_encodings


@dataclass(frozen=True, slots=True)
class Epoch:
    number: int
    loss: float  # Mean negative log likelihood of a word; perplexity is its exponential.
    held_out_loss: float | None
    seconds: float


class Regime(ABC):
    """A model's optimiser, learning rate schedule, batch size and early stopping."""

    max_frames: int  # In a batch.

    @abstractmethod
    def optimiser(self, network: Network) -> Optimizer: ...

    @abstractmethod
    def run_epoch(
        self,
        network: Network,
        optimiser: Optimizer,
        batches: Iterable[Batch],
        precision: torch.autocast,
    ) -> Iterator[Loss]:
        """Takes the optimiser steps of one epoch, and yields the loss of each."""

    @abstractmethod
    def learning_rate(self, progress: float) -> float:
        """The rate at `progress`, which goes from 0 to 1 over the planned epochs."""

    @abstractmethod
    def batch_captions(self, captions: int, clips: int) -> int:
        """The number of captions in a batch, given the size of the training set."""

    @abstractmethod
    def held_out_clips(self, clips: int) -> int: ...

    @abstractmethod
    def best(self, history: Sequence[Epoch]) -> Epoch: ...

    @abstractmethod
    def stops_early(self, history: Sequence[Epoch]) -> bool: ...


class PaperRegime(Regime):
    max_frames = 48_000  # Backpropagation holds about 30 kB for each.

    STEP_CAPTIONS = 32
    BACKLOG = 16  # Queued steps. Fewer repeat the same clips too soon; more use stale encodings.

    def optimiser(self, network: Network) -> Optimizer:
        return torch.optim.Adam(network.parameters(), fused=True)

    def run_epoch(
        self,
        network: Network,
        optimiser: Optimizer,
        batches: Iterable[Batch],
        precision: torch.autocast,
    ) -> Iterator[Loss]:
        assert isinstance(network, GruNetwork)
        return steps_with_cached_encodings(
            network,
            optimiser,
            batches,
            precision,
            captions=self.STEP_CAPTIONS,
            backlog=self.BACKLOG,
        )

    def learning_rate(self, progress: float) -> float:
        return 0.004

    def batch_captions(self, captions: int, clips: int) -> int:
        """All the captions of 32 clips, so that each step sees 32 different clips."""
        return math.ceil(self.STEP_CAPTIONS * captions / clips)

    def held_out_clips(self, clips: int) -> int:
        return 0

    def best(self, history: Sequence[Epoch]) -> Epoch:
        return min(history, key=lambda epoch: epoch.loss)

    def stops_early(self, history: Sequence[Epoch]) -> bool:
        return False


class CachedRegime(PaperRegime):
    """The GRU's default: the paper's rules, with a learning rate that falls to zero at the end.

    Steps on cached encodings are noisier than the paper's, and a falling rate removes that noise.
    """

    DECAY = 0.3  # The last share of the epochs, over which the rate falls.

    def learning_rate(self, progress: float) -> float:
        return super().learning_rate(progress) * min(1, (1 - progress) / self.DECAY)


class AttentionRegime(Regime):
    max_frames = 20_000

    PEAK_RATE = 0.002
    WARM_UP = 0.05
    PATIENCE = 5

    def optimiser(self, network: Network) -> Optimizer:
        return torch.optim.AdamW(network.parameters(), weight_decay=0.1, fused=True)

    def run_epoch(
        self,
        network: Network,
        optimiser: Optimizer,
        batches: Iterable[Batch],
        precision: torch.autocast,
    ) -> Iterator[Loss]:
        for batch in batches:
            yield one_step(
                network, optimiser, batch, precision, label_smoothing=0.1, max_gradient_norm=1
            )

    def learning_rate(self, progress: float) -> float:
        return self.PEAK_RATE * min(progress / self.WARM_UP, (1 + math.cos(math.pi * progress)) / 2)

    def batch_captions(self, captions: int, clips: int) -> int:
        """A twentieth of the captions, from 4 to 96, so that small projects get enough steps."""
        return min(96, max(4, captions // 20))

    def held_out_clips(self, clips: int) -> int:
        """A tenth of the clips, up to 200; none if there are under 30: the loss would be noise."""
        return min(200, clips // 10) if clips >= 30 else 0

    def best(self, history: Sequence[Epoch]) -> Epoch:
        return min(reversed(history), key=lambda epoch: epoch.held_out_loss or 0)

    def stops_early(self, history: Sequence[Epoch]) -> bool:
        return history[-1].number - self.best(history).number >= self.PATIENCE


def regime_of(recipe: Recipe) -> Regime:
    if recipe.model == "attention":
        return AttentionRegime()
    return PaperRegime() if recipe.plain_loop else CachedRegime()
