"""Beam search that blocks repeated n-grams."""

from collections.abc import Callable, Sequence

import torch
from torch import Tensor

from ml.networks.base import END, MAX_WORDS, PADDING

WIDTH = 3


def beam_search(next_logits: Callable[[Tensor], Tensor], width: int = WIDTH) -> list[int]:
    """The token ids of the non-empty caption with the best mean log probability found.

    `next_logits` maps prefixes (beams, tokens so far) to logits (beams, vocabulary).
    """
    beams: list[list[int]] = [[]]
    scores = torch.zeros(1)
    finished: list[tuple[float, list[int]]] = []
    for length in range(1, MAX_WORDS + 2):
        logits = next_logits(torch.tensor(beams, dtype=torch.long))
        totals = scores[:, None] + logits.float().log_softmax(1).cpu()
        for row, beam in zip(totals, beams, strict=True):
            row[[PADDING, *blocked_words(beam)] if beam else [PADDING, END]] = -torch.inf
        if length > MAX_WORDS:
            totals[:, END + 1 :] = -torch.inf
        # Each finished hypothesis reduces the width by one.
        best = totals.flatten().topk(min(width - len(finished), int(totals.isfinite().sum())))
        active = []
        for score, index in zip(best.values.tolist(), best.indices.tolist(), strict=True):
            source, word = divmod(index, totals.shape[1])
            if word == END:
                finished.append((score / length, beams[source]))
            else:
                active.append((score, [*beams[source], word]))
        if not active:
            break
        scores, beams = torch.tensor([score for score, _ in active]), [beam for _, beam in active]
    return max(finished, default=(0, []))[1]


def blocked_words(tokens: Sequence[int]) -> set[int]:
    """The next tokens that would repeat any trigram, or the last unigram or bigram."""
    words = {tokens[at + 2] for at in range(len(tokens) - 2) if tokens[at : at + 2] == tokens[-2:]}
    if len(tokens) >= 3 and tokens[-3] == tokens[-1]:
        words.add(tokens[-2])
    return words | set(tokens[-1:])
