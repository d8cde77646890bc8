"""The paper's model as anyone would write it in PyTorch: the yardstick for speed and for truth."""

import random
from collections.abc import Sequence

import torch
from torch import Tensor
from torch.nn.functional import cross_entropy
from torch.nn.utils.rnn import pad_sequence

from ml.networks.base import PADDING
from ml.networks.gru import GruNetwork
from ml.training.trainer import Trainer


def plain_loss(network: GruNetwork, clips: Sequence[Tensor], words: Tensor) -> Tensor:
    """Takes a clip for each caption, and uses only the network's stock layers."""
    lengths = torch.tensor([len(clip) for clip in clips])
    outputs, _ = network.encoder(network.standardise(pad_sequence(list(clips), batch_first=True)))
    encoded = torch.arange(outputs.shape[1]) < lengths[:, None]
    u = network.normalise(network.project((outputs * encoded[..., None]).sum(1) / lengths[:, None]))
    inputs = torch.cat([u[:, None], network.dropout(network.embed(words[:, :-1]))], dim=1)
    logits = network.output(network.decoder(inputs)[0])
    return cross_entropy(logits.flatten(0, 1), words.flatten(), ignore_index=PADDING)


def plain_epoch(trainer: Trainer, optimiser: torch.optim.Optimizer, chance: random.Random) -> None:
    """Float32, with batches of 32 captions that are drawn one by one."""
    pairs = [
        (example.sound, words) for example in trainer.training_set for words in example.captions
    ]
    chance.shuffle(pairs)
    assert isinstance(trainer.network, GruNetwork)
    trainer.network.train()
    for start in range(0, len(pairs) - 1, 32):
        batch = pairs[start : start + 32]
        clips = [trainer.cache.read(sound) for sound, _ in batch]
        words = [torch.tensor(trainer.vocabulary.encode(caption)) for _, caption in batch]
        optimiser.zero_grad()
        plain_loss(trainer.network, clips, pad_sequence(words, batch_first=True)).backward()
        optimiser.step()


def plain_optimiser(trainer: Trainer) -> torch.optim.Optimizer:
    return torch.optim.Adam(trainer.network.parameters(), lr=0.004)
