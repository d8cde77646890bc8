"""A trained model, and its self-contained folder of JSON and safetensors, without pickles."""

import json
from collections.abc import Callable, Sequence
from dataclasses import asdict, dataclass
from pathlib import Path
from typing import Any

import numpy as np
import torch
from safetensors import SafetensorError
from safetensors.torch import load_file, save_file
from torch import Tensor

from earmark.audio.sounds import Sound
from earmark.progress import Progress, no_progress
from earmark.runtime.hardware import best_device
from earmark.runtime.installation import VERSION
from ml.features.cache import FeatureCache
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

FRAMES_AT_ONCE = 16_000

# What torch and safetensors raise for files that are damaged or do not match.
LOAD_ERRORS = (
    OSError, SafetensorError, LookupError, TypeError, ValueError, RuntimeError, AssertionError,
)  # fmt: skip


@dataclass(frozen=True)
class Captioner:
    model: str
    network: Network
    vocabulary: Vocabulary
    extractor: Extractor

    @torch.no_grad()
    def generate(self, clips: Sequence[Tensor]) -> list[list[str]]:
        """Each clip's caption as a list of words, from its features."""
        self.network.eval()
        return [self.vocabulary.decode(words) for words in self.network.generate(clips)]

    def caption_all(
        self, sounds: Sequence[Sound], progress: Progress = no_progress, *, use_cache: bool = True
    ) -> list[list[str]]:
        """Each sound's caption as a list of words. `use_cache` keeps the features on disk."""
        features: Callable[[Sound], Tensor] = self._extract
        if use_cache:
            cache = FeatureCache(self.extractor)
            cache.fill(sounds, progress)
            features = cache.read
        captions: list[list[str]] = []
        batch: list[Tensor] = []
        for done, sound in enumerate(sounds, 1):
            batch.append(features(sound))
            if len(batch) == 32 or sum(map(len, batch)) > FRAMES_AT_ONCE or done == len(sounds):
                captions += self.generate(batch)
                batch = []
                progress("Captioning", done, len(sounds))
        return captions

    def _extract(self, sound: Sound) -> Tensor:
        with sound.fetch() as path:
            return self.extractor.of_file(path, sound.name)[0]


def save_model(captioner: Captioner, provenance: Provenance, folder: Path) -> None:
    folder.mkdir(parents=True, exist_ok=True)
    extractor = captioner.extractor
    manifest = {
        "format": FORMAT,
        "version": VERSION,
        "model": captioner.model,
        "dimensions": captioner.network.dimensions,
        "provenance": asdict(provenance),
        "features": {"name": provenance.features},
        "vocabulary": captioner.vocabulary.words,
    }
    _save_weights(captioner.network, folder / WEIGHTS)
    if isinstance(extractor, Encoder):
        manifest["features"] = {"name": provenance.features, **describe_encoder(extractor)}
        _save_weights(extractor.network, folder / ENCODER)
    (folder / MANIFEST).write_text(json.dumps(manifest, ensure_ascii=False, indent=1), "utf-8")
    (folder / CARD).write_text(model_card(provenance), "utf-8")


def load_model(folder: Path) -> Captioner:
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
        captioner = Captioner(manifest["model"], network.to(best_device()), vocabulary, extractor)
        captioner.generate([extractor.of_samples(np.zeros(1, np.float32))])  # Checks the shapes.
    except LOAD_ERRORS as error:
        raise damaged(error) from error
    return captioner


def _extractor(features: dict[str, Any], folder: Path) -> Extractor:
    if "kind" in features:
        return rebuild_encoder(features["name"], features, load_file(folder / ENCODER))
    return SPECTROGRAMS[features["name"]]()


def _save_weights(network: torch.nn.Module, path: Path) -> None:
    save_file({name: t.cpu().contiguous() for name, t in network.state_dict().items()}, path)
