"""Saves and restores a trainer's state between epochs, as one safetensors file."""

import json
from collections import defaultdict
from dataclasses import asdict
from pathlib import Path

from safetensors import safe_open
from safetensors.torch import save_file
from torch import Tensor

from earmark.errors import InputError
from ml.training.regimes import Epoch
from ml.training.trainer import Trainer

FORMAT = "1"


def save_checkpoint(trainer: Trainer, path: Path) -> None:
    parts = {
        "network": trainer.network.state_dict(),
        "best": trainer.best_network.state_dict(),
        **trainer.optimiser.state_dict()["state"],
    }
    save_file(
        {f"{part}/{name}": t.cpu() for part, named in parts.items() for name, t in named.items()},
        path,
        {"history": json.dumps([asdict(epoch) for epoch in trainer.history]), **_identity(trainer)},
    )


def restore_checkpoint(trainer: Trainer, path: Path) -> None:
    parts: dict[str, dict[str, Tensor]] = defaultdict(dict)
    with safe_open(path, "pt") as file:
        metadata = file.metadata()
        for key in file.keys():  # noqa: SIM118, it is no dict
            part, name = key.split("/")
            parts[part][name] = file.get_tensor(key).clone()
    if any(metadata.get(key) != value for key, value in _identity(trainer).items()):
        raise InputError(
            "The run cannot go on, because its encoder or its clips have changed. Start a new one."
        )
    trainer.network.load_state_dict(parts.pop("network"))
    trainer.best_network.load_state_dict(parts.pop("best"))
    moments = {int(parameter): state for parameter, state in parts.items()}
    trainer.optimiser.load_state_dict(trainer.optimiser.state_dict() | {"state": moments})
    trainer.history = [Epoch(**epoch) for epoch in json.loads(metadata["history"])]


def _identity(trainer: Trainer) -> dict[str, str]:
    """What must be unchanged for a checkpoint to be restored."""
    return {
        "format": FORMAT,
        "features": json.dumps(trainer.cache.extractor.settings, sort_keys=True),
        "words": json.dumps(trainer.vocabulary.words),
    }
