"""A trained model, and its self-contained folder of JSON and safetensors, without pickles."""

import json
from collections.abc import Iterable, Iterator
from dataclasses import asdict, dataclass
from pathlib import Path
from typing import Any

import numpy as np
import torch
from safetensors import SafetensorError
from safetensors.torch import load_file, save_file
from torch import Tensor

from earmark.runtime.hardware import best_device
from earmark.runtime.installation import VERSION
from ml.features.encoders import Encoder, describe_encoder, rebuild_encoder
from ml.features.extractor import Extractor
from ml.features.spectrograms import SPECTROGRAMS
from ml.manifest import (
    CARD,
    ENCODER,
    FORMAT,
    MANIFEST,
    WEIGHTS,
    Provenance,
    damaged,
    model_card,
    read_manifest,
)
from ml.networks.attention import AttentionNetwork
from ml.networks.base import Network, Vocabulary
from ml.networks.gru import GruNetwork

NETWORKS: dict[str, type[Network]] = {"gru": GruNetwork, "attention": AttentionNetwork}

CLIPS_AT_ONCE = 32
FRAMES_AT_ONCE = 16_000

# What torch and safetensors raise for files that are damaged or do not match.
LOAD_ERRORS = (
    OSError, SafetensorError, LookupError, TypeError, ValueError, RuntimeError, AssertionError,
)  # fmt: skip


@dataclass(frozen=True)
class TrainedModel:
    kind: str  # A key of `NETWORKS`.
    network: Network
    vocabulary: Vocabulary
    extractor: Extractor

    @torch.no_grad()
    def generate(self, clips: Iterable[Tensor]) -> list[list[str]]:
        """Each clip's caption as a list of words, from its features, which are read as needed."""
        self.network.eval()
        captions = (words for batch in _batches(clips) for words in self.network.generate(batch))
        return list(map(self.vocabulary.decode, captions))


def save_model(model: TrainedModel, provenance: Provenance, folder: Path) -> None:
    folder.mkdir(parents=True, exist_ok=True)
    extractor = model.extractor
    manifest = {
        "format": FORMAT,
        "version": VERSION,
        "model": model.kind,
        "dimensions": model.network.dimensions,
        "provenance": asdict(provenance),
        "features": {"name": provenance.features},
        "vocabulary": model.vocabulary.words,
    }
    _save_weights(model.network, folder / WEIGHTS)
    if isinstance(extractor, Encoder):
        manifest["features"] = {"name": provenance.features, **describe_encoder(extractor)}
        _save_weights(extractor.network, folder / ENCODER)
    (folder / MANIFEST).write_text(json.dumps(manifest, ensure_ascii=False, indent=1), "utf-8")
    (folder / CARD).write_text(model_card(provenance), "utf-8")


def load_model(folder: Path) -> TrainedModel:
    manifest, _ = read_manifest(folder)
    try:
        vocabulary = Vocabulary(manifest["vocabulary"])
        # The meta device allocates nothing, so false dimensions cannot exhaust the memory.
        with torch.device("meta"):
            network = NETWORKS[manifest["model"]](
                **manifest["dimensions"] | {"words": len(vocabulary)}
            )
        network.load_state_dict(load_file(folder / WEIGHTS), assign=True)
        extractor = _extractor(manifest["features"], folder)
        model = TrainedModel(manifest["model"], network.to(best_device()), vocabulary, extractor)
        model.generate([extractor.of_samples(np.zeros(1, np.float32))])  # Checks the shapes.
    except LOAD_ERRORS as error:
        raise damaged(error) from error
    return model


def _batches(clips: Iterable[Tensor]) -> Iterator[list[Tensor]]:
    batch: list[Tensor] = []
    for frames in clips:
        batch.append(frames)
        if len(batch) == CLIPS_AT_ONCE or sum(map(len, batch)) > FRAMES_AT_ONCE:
            yield batch
            batch = []
    if batch:
        yield batch


def _extractor(features: dict[str, Any], folder: Path) -> Extractor:
    if "kind" in features:
        return rebuild_encoder(features["name"], features, load_file(folder / ENCODER))
    return SPECTROGRAMS[features["name"]]()


def _save_weights(network: torch.nn.Module, path: Path) -> None:
    save_file({name: t.cpu().contiguous() for name, t in network.state_dict().items()}, path)
