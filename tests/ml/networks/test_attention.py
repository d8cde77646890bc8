import torch

from ml.networks.attention import AttentionNetwork
from ml.networks.base import END, Batch


def logits(clips, *captions):
    torch.manual_seed(0)
    network = AttentionNetwork(features=6, words=9).eval()
    return network(Batch(clips, torch.tensor(captions), torch.arange(len(clips))))


def test_a_longer_neighbour_in_the_batch_changes_nothing():
    short, hour = torch.randn(3, 6), torch.randn(3600, 6)
    together = logits([short, hour], [2, END, 0], [3, 4, END])
    torch.testing.assert_close(together[:2], logits([short], [2, END]))


def test_a_word_is_predicted_without_seeing_it():
    clip = torch.randn(3, 6)
    one, other = logits([clip], [2, 3, END]), logits([clip], [2, 7, END])
    torch.testing.assert_close(one[:2], other[:2])
    assert not torch.allclose(one[2], other[2])


def test_the_order_of_frames_changes_the_output():
    clip = torch.randn(4, 6)
    assert not torch.allclose(logits([clip], [2, END]), logits([clip.flip(0)], [2, END]), atol=1e-3)
