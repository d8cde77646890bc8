"""Gets an encoder from Hugging Face or a folder, and rebuilds one that a model carries along."""

from typing import Any

import torch
import transformers

from ml.errors import InputError
from ml.features.encoders import ENCODERS, Encoder
from ml.features.extractor import Extractor
from ml.features.spectrograms import SPECTROGRAMS

transformers.logging.set_verbosity_error()  # It lists every weight of the parts left unused.
transformers.logging.disable_progress_bar()


def extractor_named(name: str) -> Extractor:
    """`lms128`, `fbank64`, or an encoder's Hugging Face name or folder."""
    return SPECTROGRAMS[name]() if name in SPECTROGRAMS else fetch_encoder(name)


def fetch_encoder(source: str) -> Encoder:
    """`source` is a Hugging Face name or a folder."""
    try:
        config, _ = transformers.PretrainedConfig.get_config_dict(source)
        kind = config.get("model_type", "").removesuffix("_audio_model")
        if kind not in ENCODERS:
            raise InputError("%(name)s is not a Whisper, AST or CLAP model.", name=source)
        encoder = ENCODERS[kind]
        network = encoder.pretrained(source, dtype=torch.float32, use_safetensors=True)
        preprocessor = getattr(transformers, encoder.preprocessor_class).from_pretrained(source)
    except (OSError, ValueError) as error:
        raise InputError(
            "The encoder %(name)s cannot be loaded: %(cause)s",
            name=source,
            cause=str(error).partition("\n")[0],
        ) from error
    return encoder(source, network, preprocessor)


def describe_encoder(encoder: Encoder) -> dict[str, Any]:
    return {
        "kind": encoder.kind,
        "config": _plain(encoder.network.config.to_dict()),
        "preprocessor": encoder.preprocessor.to_dict(),
    }


def rebuild_encoder(
    name: str, description: dict[str, Any], weights: dict[str, torch.Tensor]
) -> Encoder:
    """Reads nothing but its arguments, so a model from a stranger cannot name a file or a host."""
    encoder = ENCODERS[description["kind"]]
    config = _plain(description["config"])
    with torch.device("meta"):  # The weights must bear the sizes out before those take memory.
        encoder.untrained(config).load_state_dict(weights, assign=True)
    network = encoder.untrained(config)
    network.load_state_dict(weights)
    preprocessor = getattr(transformers, encoder.preprocessor_class)(**description["preprocessor"])
    return encoder(name, network, preprocessor)


def _plain(config: dict[str, Any]) -> dict[str, Any]:
    """Without the keys that hold a local path, or that choose code for transformers to fetch."""
    return {
        key: value
        for key, value in config.items()
        if not key.startswith("_") and "implementation" not in key and key != "auto_map"
    }
