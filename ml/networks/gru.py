"""The encoder-decoder of Wu, Dinkel and Yu, "Audio Caption: Listen and Tell" (ICASSP 2019)."""

from collections.abc import Sequence
from itertools import takewhile

import torch
from torch import Tensor, nn
from torch.nn.functional import batch_norm
from torch.nn.utils.rnn import pack_padded_sequence, pad_packed_sequence

from ml.networks.base import END, MAX_WORDS, PADDING, Batch, Network
from ml.networks.recurrence import mean_output


class GruNetwork(Network):
    def __init__(
        self, *, features: int, words: int, hidden: int = 512, embedding: int = 256
    ) -> None:
        super().__init__(features=features, words=words, hidden=hidden, embedding=embedding)
        self.encoder = nn.GRU(features, hidden, batch_first=True)
        self.project = nn.Linear(hidden, embedding)
        self.normalise = nn.BatchNorm1d(embedding)
        self.embed = nn.Embedding(words, embedding)
        self.dropout = nn.Dropout(0.3)
        self.decoder = nn.GRU(embedding, hidden, batch_first=True)
        self.output = nn.Linear(hidden, words)

    def forward(self, batch: Batch) -> Tensor:
        return self.decode(self.encode(batch.clips), batch)

    def encode(self, clips: Sequence[Tensor]) -> Tensor:
        """The mean of the encoder's outputs, for each clip."""
        return mean_output(self.encoder, [self.standardise(clip) for clip in clips])

    def decode(self, encoded: Tensor, batch: Batch) -> Tensor:
        """Teacher-forced logits for the batch's targets, given each clip's encoding."""
        # u is the paper's clip embedding. It is repeated per caption before batch norm, which
        # gives the statistics of a loop that encodes the clip for each caption.
        u = self.project(encoded[batch.clip_of]).float()
        u = self._normalised(u, len(batch.clip_of.unique()))
        inputs = torch.cat([u[:, None], self.dropout(self.embed(batch.words[:, :-1]))], dim=1)
        is_token = batch.words != PADDING
        packed = pack_padded_sequence(
            inputs, is_token.sum(1).cpu(), batch_first=True, enforce_sorted=False
        )
        states, _ = pad_packed_sequence(
            self.decoder(packed)[0], batch_first=True, total_length=is_token.shape[1]
        )
        return self.output(states[is_token])

    def generate(self, clips: Sequence[Tensor]) -> list[list[int]]:
        """Greedy decoding, as in the paper."""
        step, state = self.normalise(self.project(self.encode(clips))), None
        tokens = torch.empty(len(clips), 0, dtype=torch.long, device=self.device)
        while tokens.shape[1] < MAX_WORDS and not (tokens == END).any(1).all():
            output, state = self.decoder(step[:, None], state)
            logits = self.output(output[:, 0])
            logits[:, PADDING] = -torch.inf
            tokens = torch.cat([tokens, logits.argmax(1, keepdim=True)], dim=1)
            step = self.embed(tokens[:, -1])
        return [list(takewhile(lambda word: word != END, row)) for row in tokens.tolist()]

    def _normalised(self, u: Tensor, clips: int) -> Tensor:
        if clips > 1:
            return self.normalise(u)
        # A single clip has no batch variance, so the running statistics are used.
        norm = self.normalise
        return batch_norm(u, norm.running_mean, norm.running_var, norm.weight, norm.bias)
