"""Beam search that never says a phrase twice."""

from collections.abc import Callable, Sequence

import torch
from torch import Tensor

from ml.networks.vocabulary import END, MAX_WORDS, PADDING

WIDTH = 3


def beam_search(next_logits: Callable[[Tensor], Tensor], width: int = WIDTH) -> list[int]:
    """The caption of at least one word with the best mean log probability that the beam finds.

    `next_logits` takes the beginnings (beams, words so far) and gives (beams, vocabulary).
    """
    beams: list[list[int]] = [[]]
    scores = torch.zeros(1)
    ended: list[tuple[float, list[int]]] = []
    for length in range(1, MAX_WORDS + 2):
        logits = next_logits(torch.tensor(beams, dtype=torch.long))
        totals = scores[:, None] + logits.float().log_softmax(1).cpu()
        for row, beam in zip(totals, beams, strict=True):
            row[[PADDING, *blocked_words(beam)] if beam else [PADDING, END]] = -torch.inf
        if length > MAX_WORDS:
            totals[:, END + 1 :] = -torch.inf
        # A beam that has ended keeps its place, so the search narrows until all have.
        best = totals.flatten().topk(min(width - len(ended), int(totals.isfinite().sum())))
        going = []
        for score, place in zip(best.values.tolist(), best.indices.tolist(), strict=True):
            source, word = divmod(place, totals.shape[1])
            if word == END:
                ended.append((score / length, beams[source]))
            else:
                going.append((score, [*beams[source], word]))
        if not going:
            break
        scores, beams = torch.tensor([score for score, _ in going]), [beam for _, beam in going]
    return max(ended, default=(0, []))[1]


def blocked_words(tokens: Sequence[int]) -> set[int]:
    """The next words that would repeat three words from anywhere, or one or two straight away."""
    words = {tokens[at + 2] for at in range(len(tokens) - 2) if tokens[at : at + 2] == tokens[-2:]}
    if len(tokens) >= 3 and tokens[-3] == tokens[-1]:
        words.add(tokens[-2])
    return words | set(tokens[-1:])
