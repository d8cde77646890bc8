"""Which processor the networks run on, and in what precision."""

import os
import re
from collections.abc import Iterator
from contextlib import contextmanager

import torch

from earmark.errors import InputError


def best_device() -> torch.device:
    """The GPU if there is one, unless EARMARK_DEVICE says `cpu`."""
    wanted = os.environ.get("EARMARK_DEVICE", "").strip().lower()
    available = ["cpu"] if wanted == "cpu" or not torch.cuda.is_available() else ["cuda", "cpu"]
    if wanted and wanted not in available:
        raise InputError(
            "EARMARK_DEVICE is %(wanted)s, but this machine has only: %(available)s.",
            wanted=wanted,
            available=", ".join(available),
        )
    if available[0] == "cuda":
        _check_gpu()
    return torch.device(available[0])


def _check_gpu() -> None:
    """Refuses a GPU that this build of torch has no code for, though it calls CUDA available."""
    major, minor = torch.cuda.get_device_capability()
    # Such as sm_75, sm_90a and compute_120. ROCm's builds name theirs otherwise.
    built_for = re.findall(r"(sm|compute)_(\d+)(\d)", " ".join(torch.cuda.get_arch_list()))
    # Machine code (sm) runs within its major version, and PTX (compute) on all later ones too.
    if built_for and not any(
        (int(its_major), int(its_minor)) <= (major, minor)
        and (kind == "compute" or int(its_major) == major)
        for kind, its_major, its_minor in built_for
    ):
        raise InputError(
            "torch %(version)s cannot use this GPU, %(gpu)s (compute capability %(capability)s). "
            "Install a build for it from pytorch.org, or set EARMARK_DEVICE=cpu.",
            version=torch.__version__,
            gpu=torch.cuda.get_device_name(),
            capability=f"{major}.{minor}",
        )


def has_bfloat16(device: torch.device) -> bool:
    """Whether the silicon multiplies bfloat16 itself; emulated, it is far slower than float32."""
    if device.type == "cuda":
        return torch.cuda.is_bf16_supported(including_emulation=False)
    capabilities = torch.cpu.get_capabilities()
    return any(capabilities.get(name) for name in ("avx512_bf16", "amx_bf16"))


def trains_in_bfloat16(network: torch.nn.Module, device: torch.device) -> bool:
    """Under autocast, cuDNN runs recurrent layers in float16, whose small gradients vanish."""
    is_recurrent = any(isinstance(layer, torch.nn.RNNBase) for layer in network.modules())
    return not (is_recurrent and device.type == "cuda") and has_bfloat16(device)


def device_name(device: torch.device) -> str:
    if device.type == "cuda":
        return torch.cuda.get_device_name(device)
    return str(torch.cpu.get_capabilities().get("cpu_name") or "CPU")


@contextmanager
def one_thread_each() -> Iterator[int]:
    """Trades torch's threads for the number of jobs that may run side by side instead."""
    threads = torch.get_num_threads()
    torch.set_num_threads(1)
    try:
        yield threads
    finally:
        torch.set_num_threads(threads)
