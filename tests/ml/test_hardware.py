import pytest
import torch

from ml import hardware
from ml.errors import InputError
from ml.networks.attention import AttentionNetwork
from ml.networks.gru import GruNetwork


def test_the_cpu_can_be_forced(monkeypatch):
    monkeypatch.setattr(torch.cuda, "is_available", lambda: True)
    assert hardware.best_device().type == "cuda"
    monkeypatch.setenv("EARMARK_DEVICE", "CPU")
    assert hardware.best_device().type == "cpu"
    monkeypatch.setenv("EARMARK_DEVICE", "tpu")
    with pytest.raises(InputError, match="has only: cuda, cpu"):
        hardware.best_device()


def test_the_gru_is_not_autocast_on_a_gpu(monkeypatch):
    monkeypatch.setattr(hardware, "has_bfloat16", lambda device: True)
    gru, attention = (kind(features=4, words=5) for kind in (GruNetwork, AttentionNetwork))
    assert not hardware.trains_in_bfloat16(gru, torch.device("cuda"))
    assert hardware.trains_in_bfloat16(gru, torch.device("cpu"))
    assert hardware.trains_in_bfloat16(attention, torch.device("cuda"))
