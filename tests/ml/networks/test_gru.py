import pytest
import torch
from torch.nn.functional import cross_entropy

from benchmarks.plain_gru import plain_loss
from ml.networks.base import END, Batch, Standardiser
from ml.networks.gru import GruNetwork


def a_batch(lengths=(9, 70, 1, 33)):
    torch.manual_seed(0)
    words = torch.tensor([[2, 3, END, 0], [4, 5, 6, END], [7, END, 0, 0]] * 2 + [[3, END, 0, 0]])
    clip_of = torch.tensor([0, 0, 0, 1, 2, 3, 3]) % len(lengths)
    return Batch([torch.randn(length, 12) for length in lengths], words, clip_of)


def loss_and_gradients(network, loss):
    torch.manual_seed(1)  # The same dropout on both paths.
    value = loss()
    return [value, *torch.autograd.grad(value, list(network.parameters()))]


@pytest.mark.parametrize(("bfloat16", "tolerance"), [(False, 1e-4), (True, 0.05)])
def test_the_tuned_path_has_the_plain_ones_loss_and_gradients(bfloat16, tolerance):
    batch = a_batch()
    network = GruNetwork(features=12, words=8)

    def tuned():
        with torch.autocast("cpu", torch.bfloat16, enabled=bfloat16):
            return cross_entropy(network(batch).float(), batch.targets)

    def plain():
        return plain_loss(network, [batch.clips[clip] for clip in batch.clip_of], batch.words)

    both = loss_and_gradients(network, tuned), loss_and_gradients(network, plain)
    for ours, theirs in zip(*both, strict=True):
        # The projection's bias has no true gradient, as batch normalisation removes it.
        floor = 0.2 if ours.shape == network.project.bias.shape else 0
        assert (ours - theirs).norm() <= tolerance * (theirs.norm() + floor)


def test_has_the_papers_sizes():
    network = GruNetwork(features=128, words=10)
    assert (network.encoder.num_layers, network.encoder.hidden_size) == (1, 512)
    assert (network.decoder.num_layers, network.decoder.hidden_size) == (1, 512)
    assert network.project.out_features == network.embed.embedding_dim == 256
    assert network.dropout.p == 0.3


def test_a_batch_of_one_clip_still_trains_the_encoder():
    batch, network = a_batch([5]), GruNetwork(features=12, words=8, hidden=8)
    cross_entropy(network(batch), batch.targets).backward()
    assert network.encoder.weight_hh_l0.grad.norm() > 1e-5


@pytest.mark.parametrize(("favourite", "caption"), [(END, []), (5, [5] * 50)])
def test_decoding_stops_at_the_end_token_or_fifty_words(favourite, caption):
    network = GruNetwork(features=12, words=8, hidden=8).eval().requires_grad_(False)
    network.output.bias[favourite] = 100
    assert network.generate(a_batch().clips) == [caption] * 4


def test_features_are_standardised_over_all_training_frames():
    clips = [torch.randn(40, 3) * 5 + 2, torch.randn(7, 3) - 9]
    for clip in clips:
        clip[:, 2] = 4
    standardise = Standardiser(3)
    standardise.fit(clips)
    deviation, mean = torch.std_mean(standardise(torch.cat(clips)), dim=0, correction=0)
    assert mean.tolist() == pytest.approx([0, 0, 0], abs=1e-5)
    assert deviation.tolist() == pytest.approx([1, 1, 0], abs=1e-5)
