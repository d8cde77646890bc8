"""The training loop."""

import copy
import math
import random
import time
from collections.abc import Iterator, Sequence

import torch
from torch import Tensor

from earmark.errors import InputError
from earmark.progress import Progress, no_progress
from earmark.runtime.hardware import best_device, trains_in_bfloat16
from ml.features.cache import FeatureCache
from ml.model import NETWORKS, TrainedModel
from ml.networks.base import Batch, Vocabulary
from ml.training.examples import CaptionedSound, collate, hold_out, make_batches, one_per_caption
from ml.training.recipe import Recipe
from ml.training.regimes import Epoch, regime_of
from ml.training.steps import Loss, loss_of


class Trainer:
    """Trains one network by a recipe, and keeps a copy of its best epoch.

    Each epoch is seeded from the recipe's seed and its own number, so a run that is resumed from a
    checkpoint ends exactly as one that was never stopped.
    """

    def __init__(
        self, recipe: Recipe, examples: Sequence[CaptionedSound], cache: FeatureCache
    ) -> None:
        if len(examples) < 2:
            raise InputError("Training needs at least two clips with both audio and captions.")
        self.recipe, self.cache = recipe, cache
        self.regime = regime_of(recipe)
        self.vocabulary = Vocabulary.of(c for example in examples for c in example.captions)
        self.training_set, self.held_out = hold_out(
            examples, self.regime.held_out_clips(len(examples)), recipe.seed
        )
        self._examples = (
            one_per_caption(self.training_set) if recipe.plain_loop else self.training_set
        )
        captions = sum(len(example.captions) for example in self._examples)
        self.batch_captions = self.regime.batch_captions(captions, len(self._examples))
        self.steps = recipe.epochs * len(make_batches(self._examples, self.batch_captions))
        torch.manual_seed(recipe.seed)
        self.network = NETWORKS[recipe.model](
            features=cache.read(examples[0].sound).shape[1], words=len(self.vocabulary)
        ).to(best_device())
        self.network.standardise.fit(map(self._frames, self.training_set))
        self.best_network = copy.deepcopy(self.network)
        self.optimiser = self.regime.optimiser(self.network)
        self.bfloat16 = trains_in_bfloat16(self.network, self.network.device)
        self.history: list[Epoch] = []

    @property
    def finished(self) -> bool:
        return len(self.history) >= self.recipe.epochs or (
            bool(self.history) and self.regime.stops_early(self.history)
        )

    @property
    def best_epoch(self) -> Epoch:
        return self.regime.best(self.history)

    def model(self, *, latest: bool = False) -> TrainedModel:
        """The model with the best epoch's weights, or with the `latest`."""
        network = self.network if latest else self.best_network
        return TrainedModel(self.recipe.model, network, self.vocabulary, self.cache.extractor)

    def train_epoch(self, progress: Progress = no_progress) -> Epoch:
        started, done = time.monotonic(), len(self.history)
        rng = random.Random(f"{self.recipe.seed} {done}")
        torch.manual_seed(rng.getrandbits(32))
        groups = make_batches(rng.sample(self._examples, len(self._examples)), self.batch_captions)
        self.network.train()
        scheduled = self._scheduled_batches(groups, progress)
        losses = list(
            self.regime.run_epoch(self.network, self.optimiser, scheduled, self._autocast())
        )
        epoch = Epoch(
            done + 1, _mean_loss(losses), self._held_out_loss(), time.monotonic() - started
        )
        if not math.isfinite(epoch.loss):
            raise InputError("Training diverged in epoch %(n)s. Try another seed.", n=epoch.number)
        self.history.append(epoch)
        if self.best_epoch is epoch:
            self.best_network.load_state_dict(self.network.state_dict())
        return epoch

    def _scheduled_batches(
        self, groups: Sequence[Sequence[CaptionedSound]], progress: Progress
    ) -> Iterator[Batch]:
        """An epoch's batches, with the learning rate set for each as it is drawn."""
        for step, group in enumerate(groups, len(self.history) * len(groups)):
            progress("Training", step, self.steps)
            for parameters in self.optimiser.param_groups:
                parameters["lr"] = self.regime.learning_rate((step + 0.5) / self.steps)
            yield from self._batches(group)

    @torch.no_grad()
    def _held_out_loss(self) -> float | None:
        if not self.held_out:
            return None
        self.network.eval()
        losses = []
        for group in make_batches(self.held_out, self.batch_captions):
            for batch in self._batches(group):
                with self._autocast():
                    losses.append(loss_of(self.network(batch), batch))
        return _mean_loss(losses)

    def _autocast(self) -> torch.autocast:
        return torch.autocast(self.network.device.type, torch.bfloat16, enabled=self.bfloat16)

    def _batches(self, group: Sequence[CaptionedSound]) -> Iterator[Batch]:
        clips = [self._frames(example) for example in group]
        for batch in collate(group, clips, self.vocabulary, self.regime.max_frames):
            yield batch.to(self.network.device)

    def _frames(self, example: CaptionedSound) -> Tensor:
        frames = self.cache.read(example.sound)
        if self.recipe.model == "gru" and len(frames) > self.regime.max_frames:
            raise InputError(
                "%(name)s is too long for the GRU to learn from. "
                "Cut it into clips, or train the attention model.",
                name=example.sound.name,
            )
        return frames


def _mean_loss(losses: Sequence[Loss]) -> float:
    return sum(loss.summed for loss in losses) / sum(loss.words for loss in losses)
