"""The paper's model as anyone would write it in PyTorch: the yardstick for speed and for truth."""

from collections.abc import Sequence

import torch
from torch import Tensor
from torch.nn.functional import cross_entropy
from torch.nn.utils.rnn import pad_sequence

from ml.networks.gru import GruNetwork
from ml.networks.vocabulary import PADDING


def plain_loss(network: GruNetwork, clips: Sequence[Tensor], words: Tensor) -> Tensor:
    """Takes a clip for each caption, and uses only the network's stock layers."""
    lengths = torch.tensor([len(clip) for clip in clips])
    outputs, _ = network.encoder(network.standardise(pad_sequence(list(clips), batch_first=True)))
    heard = torch.arange(outputs.shape[1]) < lengths[:, None]
    u = network.normalise(network.project((outputs * heard[..., None]).sum(1) / lengths[:, None]))
    inputs = torch.cat([u[:, None], network.dropout(network.embed(words[:, :-1]))], dim=1)
    logits = network.output(network.decoder(inputs)[0])
    return cross_entropy(logits.flatten(0, 1), words.flatten(), ignore_index=PADDING)
