import pytest
import torch

from earmark.errors import InputError
from earmark.runtime import hardware
from ml.networks.attention import AttentionNetwork
from ml.networks.gru import GruNetwork


def pretend_gpu(monkeypatch, capability):
    built_for = ["sm_75", "sm_80", "sm_86", "sm_90", "sm_100", "sm_120", "compute_120"]
    monkeypatch.setattr(torch.cuda, "is_available", lambda: True)
    monkeypatch.setattr(torch.cuda, "get_arch_list", lambda: built_for)
    monkeypatch.setattr(torch.cuda, "get_device_capability", lambda: capability)
    monkeypatch.setattr(torch.cuda, "get_device_name", lambda: "Tesla V100")


@pytest.mark.parametrize("capability", [(7, 5), (8, 9), (10, 3), (13, 0)])
def test_a_gpu_that_torch_has_code_for_is_used(monkeypatch, capability):
    pretend_gpu(monkeypatch, capability)
    assert hardware.best_device().type == "cuda"


def test_an_older_gpu_is_refused_with_a_way_on(monkeypatch):
    pretend_gpu(monkeypatch, (7, 0))
    with pytest.raises(InputError, match=r"Tesla V100 \(compute capability 7.0\).*DEVICE=cpu"):
        hardware.best_device()
    monkeypatch.setenv("EARMARK_DEVICE", "cpu")
    assert hardware.best_device().type == "cpu"


def test_the_cpu_can_be_forced(monkeypatch):
    pretend_gpu(monkeypatch, (9, 0))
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
