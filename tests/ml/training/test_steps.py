import copy
from unittest import mock

import pytest
import torch

from benchmarks.plain_gru import plain_loss
from ml.networks.base import END, Batch
from ml.networks.gru import GruNetwork
from ml.training.steps import split_batch, steps_with_cached_encodings


def a_batch(captions_of_each):
    torch.manual_seed(0)
    clip_of = torch.repeat_interleave(torch.tensor(captions_of_each))
    words = torch.randint(2, 30, (len(clip_of), 6))
    for row, length in zip(words, torch.randint(1, 6, (len(words),)), strict=True):
        row[length:] = 0
        row[length] = END
    return Batch(
        [torch.randn(5 + 9 * place, 12) for place in range(len(captions_of_each))], words, clip_of
    )


def run_epoch(network, batches, *, backlog):
    """The losses, and the parts of the batches in the order of their steps."""
    optimiser = torch.optim.SGD(network.parameters(), lr=0.5)
    full = torch.autocast("cpu", enabled=False)
    with mock.patch.object(network, "decode", wraps=network.decode) as decode:
        losses = list(
            steps_with_cached_encodings(
                network, optimiser, batches, full, captions=5, backlog=backlog
            )
        )
    return losses, [call.args[1] for call in decode.call_args_list]


@pytest.mark.parametrize("captions", [1, 3])
def test_cached_steps_match_the_plain_loop_but_only_the_first_trains_the_encoder(captions):
    batch, network = a_batch([captions] * 5), GruNetwork(features=12, words=30, hidden=32)
    network.dropout.p = 0
    plain = copy.deepcopy(network)

    losses, parts = run_epoch(network, [batch], backlog=4)

    assert len(parts) == captions
    rest = [weight for name, weight in plain.named_parameters() if not name.startswith("encoder")]
    each_step = torch.optim.SGD(rest, lr=0.5)
    for part, ours in zip(parts, losses, strict=True):
        each_step.zero_grad()
        loss = plain_loss(plain, [batch.clips[clip] for clip in part.clip_of], part.words)
        loss.backward()
        each_step.step()
        plain.encoder.requires_grad_(False)
        assert ours.summed / ours.words == pytest.approx(loss.item(), rel=1e-4)
    torch.optim.SGD(plain.encoder.parameters(), lr=0.5).step()

    torch.testing.assert_close(network.state_dict(), plain.state_dict(), atol=1e-4, rtol=1e-4)


def test_a_batchs_later_parts_are_queued_behind_other_batches_and_none_is_lost():
    batches = [a_batch([3] * 5) for _ in range(8)]
    for number, batch in enumerate(batches):
        batch.words[:, 0] = 10 + number

    _, parts = run_epoch(GruNetwork(features=12, words=30, hidden=8), batches, backlog=6)

    order = [part.words[0, 0].item() - 10 for part in parts]
    assert order[:4] == [0, 1, 2, 3]
    assert sorted(order) == sorted([*range(8)] * 3)
    assert order.index(7) == len(order) - 9  # Six were waiting when the last batch came.


@pytest.mark.parametrize("captions_of_each", [[1] * 32, [3] * 32, [5] * 32, [1, 3] * 16, [1, 90]])
def test_parts_hold_each_caption_once_and_repeat_a_clip_only_if_they_must(captions_of_each):
    batch = a_batch(captions_of_each)
    parts = list(split_batch(batch, 32))

    def captions(*batches):
        return sorted(
            row for b in batches for row in zip(b.clip_of.tolist(), b.words.tolist(), strict=True)
        )

    assert captions(*parts) == captions(batch)
    fair_share = (torch.tensor(captions_of_each) / len(parts)).ceil()
    for part in parts:
        assert 30 <= len(part.words) <= 32
        assert (part.clip_of.bincount(minlength=len(fair_share)) <= fair_share).all()
