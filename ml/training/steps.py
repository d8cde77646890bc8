"""Optimiser steps, and their losses."""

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
    """Takes a step for every `captions` captions, but encodes each clip only once.

    Each batch is split into parts. The first is an ordinary step. The others reuse its detached
    encodings, which are nine tenths of the work, and so train only the layers after the encoder.
    They are drawn at random from a queue of up to `backlog` parts, since consecutive steps on the
    same clips gain little over one.
    """

    def step(encoded: Tensor, part: Batch) -> Loss:
        with precision:
            logits = network.decode(encoded, part).float()
        optimiser.zero_grad()
        cross_entropy(logits, part.targets).backward()
        optimiser.step()
        return loss_of(logits, part)

    queue: list[tuple[Tensor, Batch]] = []

    def drain(keep: int) -> Iterator[Loss]:
        while len(queue) > keep:
            yield step(*queue.pop(int(torch.randint(len(queue), ()))))

    for batch in batches:
        first, *others = split_batch(batch, captions)
        with precision:
            encoded = network.encode(batch.clips)
        yield step(encoded, first)
        queue += [(encoded.detach(), part) for part in others]
        yield from drain(keep=backlog)
    yield from drain(keep=0)


def split_batch(batch: Batch, captions: int) -> Iterator[Batch]:
    """Splits a batch into parts of about `captions` captions, spreading each clip's at random.

    The parts hold no frames, so they take next to no memory while they are queued.
    """
    count = max(1, round(len(batch.words) / captions))
    shuffled = torch.randperm(len(batch.words)).to(batch.clip_of.device)
    by_clip = shuffled[batch.clip_of[shuffled].argsort(stable=True)]
    for first in range(count):
        rows = by_clip[first::count]
        yield Batch((), batch.words[rows], batch.clip_of[rows])
