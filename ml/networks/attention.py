"""A small Transformer decoder that attends to a pretrained encoder's output over time."""

import functools
from collections.abc import Sequence

import torch
from torch import Tensor, nn
from torch.nn.functional import adaptive_avg_pool1d, dropout, pad
from torch.nn.utils.rnn import pad_sequence

from ml.networks.base import END, PADDING, Batch, Network
from ml.networks.beam import beam_search

FEATURE_DROPOUT = 0.3
MAX_STEPS = 120  # Longer recordings are averaged down to this, which bounds a batch's memory.


class AttentionNetwork(Network):
    def __init__(
        self, *, features: int, words: int, width: int = 128, layers: int = 2, heads: int = 4
    ) -> None:
        super().__init__(features=features, words=words, width=width, layers=layers, heads=heads)
        self.project = nn.Sequential(nn.Linear(features, width), nn.LayerNorm(width))
        self.embed = nn.Embedding(words, width)
        self.layers = nn.ModuleList(
            nn.TransformerDecoderLayer(width, heads, 4 * width, batch_first=True, norm_first=True)
            for _ in range(layers)
        )
        self.output = nn.Sequential(nn.LayerNorm(width), nn.Linear(width, words))

    def forward(self, batch: Batch) -> Tensor:
        encoded, padding_mask = self.encode(batch.clips)
        states = self._decode(
            batch.words[:, :-1], encoded[batch.clip_of], padding_mask[batch.clip_of]
        )
        return self.output(states[batch.words != PADDING])

    def generate(self, clips: Sequence[Tensor]) -> list[list[int]]:
        return [
            beam_search(functools.partial(self._next_logits, self.encode([clip])[0]))
            for clip in clips
        ]

    def _next_logits(self, encoded: Tensor, tokens: Tensor) -> Tensor:
        states = self._decode(tokens.to(self.device), encoded.expand(len(tokens), -1, -1))
        return self.output(states[:, -1])

    def encode(self, clips: Sequence[Tensor]) -> tuple[Tensor, Tensor]:
        """The encoded clips, as (clips, steps, width), and their padding mask."""
        clips = [self._drop_features(self.standardise(_downsampled(clip))) for clip in clips]
        lengths = [len(clip) for clip in clips]
        steps = self.project(torch.cat(clips))
        encoded = pad_sequence(list(steps.split(lengths)), batch_first=True)
        padding_mask = torch.arange(max(lengths)) >= torch.tensor(lengths)[:, None]
        return _add_positions(encoded), padding_mask.to(self.device)

    def _drop_features(self, clip: Tensor) -> Tensor:
        """Dropout with one mask for the whole clip, since neighbouring frames are redundant."""
        return clip * dropout(torch.ones_like(clip[0]), FEATURE_DROPOUT, self.training)

    def _decode(
        self, tokens: Tensor, encoded: Tensor, padding_mask: Tensor | None = None
    ) -> Tensor:
        states = _add_positions(self.embed(pad(tokens, (1, 0), value=END)))
        causal_mask = nn.Transformer.generate_square_subsequent_mask(states.shape[1], self.device)
        for layer in self.layers:
            states = layer(
                states,
                encoded,
                causal_mask,
                memory_key_padding_mask=padding_mask,
                tgt_is_causal=True,
            )
        return states


def _downsampled(clip: Tensor) -> Tensor:
    return clip if len(clip) <= MAX_STEPS else adaptive_avg_pool1d(clip.float().T, MAX_STEPS).T


def _add_positions(steps: Tensor) -> Tensor:
    """Adds sinusoidal position encodings."""
    _, length, width = steps.shape
    angles = torch.arange(length)[:, None] / 1000 ** (torch.arange(0, width, 2) / width)
    return steps + torch.cat([angles.sin(), angles.cos()], dim=1).to(steps.device)
