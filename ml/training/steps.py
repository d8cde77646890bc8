"""What a batch does to a network's weights."""

from collections.abc import Iterator
from typing import NamedTuple

import torch
from torch import Tensor
from torch.nn.functional import cross_entropy
from torch.optim import Optimizer

from ml.networks.base import Batch, Network
from ml.networks.gru import GruNetwork


class Loss(NamedTuple):
    summed: float
    words: int


def loss_of(logits: Tensor, batch: Batch) -> Loss:
    summed = cross_entropy(logits.detach().float(), batch.targets, reduction="sum")
    return Loss(summed.item(), len(logits))


def one_step(
    network: Network,
    optimiser: Optimizer,
    batch: Batch,
    precision: torch.autocast,
    *,
    label_smoothing: float,
    max_gradient_norm: float,
) -> Loss:
    with precision:
        logits = network(batch).float()
    optimiser.zero_grad()
    cross_entropy(logits, batch.targets, label_smoothing=label_smoothing).backward()
    torch.nn.utils.clip_grad_norm_(network.parameters(), max_gradient_norm)
    optimiser.step()
    return loss_of(logits, batch)


def steps_in_turn(
    network: GruNetwork,
    optimiser: Optimizer,
    batch: Batch,
    precision: torch.autocast,
    *,
    captions: int,
) -> list[Loss]:
    """A step for every so many captions, with each clip encoded only once.

    The encoder, which is nine tenths of the work, moves with the last step, by the mean of their
    gradients. A single step on fewer clips with all their captions learns much less.
    """
    with precision:
        heard = network.hear(batch.clips)
    held = heard.detach().requires_grad_()
    turns, losses = list(take_turns(batch, captions)), []
    for turn in turns:
        with precision:
            logits = network.speak(held, turn).float()
        optimiser.zero_grad()
        cross_entropy(logits, turn.targets).backward()
        if turn is turns[-1]:
            assert held.grad is not None
            heard.backward(held.grad / len(turns))
        optimiser.step()
        losses.append(loss_of(logits, turn))
    return losses


def take_turns(batch: Batch, captions: int) -> Iterator[Batch]:
    """Parts of about `captions` captions, among which each clip's are spread at random."""
    count = max(1, round(len(batch.words) / captions))
    shuffled = torch.randperm(len(batch.words)).to(batch.clip_of.device)
    by_clip = shuffled[batch.clip_of[shuffled].argsort(stable=True)]
    for first in range(count):
        rows = by_clip[first::count]
        yield Batch(batch.clips, batch.words[rows], batch.clip_of[rows])
