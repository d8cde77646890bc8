"""What a batch does to a network's weights."""

from collections.abc import Iterable, Iterator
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


def steps_with_cached_encodings(
    network: GruNetwork,
    optimiser: Optimizer,
    batches: Iterable[Batch],
    precision: torch.autocast,
    *,
    captions: int,
    backlog: int,
) -> Iterator[Loss]:
    """A step for every so many captions, with each clip encoded only once.

    A batch's first turn is a plain step. Its other turns reuse what the encoder heard, which is
    nine tenths of the work, and teach only the layers after it. They wait among up to `backlog`
    others, since steps in a row on the same clips teach little more than one.
    """

    def step(encoded: Tensor, part: Batch) -> Loss:
        with precision:
            logits = network.decode(encoded, part).float()
        optimiser.zero_grad()
        cross_entropy(logits, part.targets).backward()
        optimiser.step()
        return loss_of(logits, part)

    waiting: list[tuple[Tensor, Batch]] = []

    def catch_up(leave: int) -> Iterator[Loss]:
        while len(waiting) > leave:
            yield step(*waiting.pop(int(torch.randint(len(waiting), ()))))

    for batch in batches:
        first, *others = split_batch(batch, captions)
        with precision:
            encoded = network.encode(batch.clips)
        yield step(encoded, first)
        waiting += [(encoded.detach(), part) for part in others]
        yield from catch_up(leave=backlog)
    yield from catch_up(leave=0)


def split_batch(batch: Batch, captions: int) -> Iterator[Batch]:
    """Parts of about `captions` captions, among which each clip's are spread at random.

    They leave the frames behind, so that a turn that waits takes next to no memory.
    """
    count = max(1, round(len(batch.words) / captions))
    shuffled = torch.randperm(len(batch.words)).to(batch.clip_of.device)
    by_clip = shuffled[batch.clip_of[shuffled].argsort(stable=True)]
    for first in range(count):
        rows = by_clip[first::count]
        yield Batch((), batch.words[rows], batch.clip_of[rows])
