"""Loads an encoder from Hugging Face or a folder, or rebuilds one that was saved with a model."""

from typing import Any

import torch
import transformers

from earmark.errors import InputError
from ml.features.encoders import ENCODERS, Encoder
from ml.features.extractor import Extractor
from ml.features.spectrograms import SPECTROGRAMS

transformers.logging.set_verbosity_error()  # It lists every weight of the parts left unused.
transformers.logging.disable_progress_bar()


def extractor_named(name: str) -> Extractor:
    """The extractor for `lms128`, `fbank64`, or an encoder's Hugging Face name or folder."""
    return SPECTROGRAMS[name]() if name in SPECTROGRAMS else fetch_encoder(name)


def fetch_encoder(source: str) -> Encoder:
    """Loads a Whisper, AST or CLAP encoder, given its Hugging Face name or its folder."""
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
        "config": _sanitised(encoder.network.config.to_dict()),
        "preprocessor": encoder.preprocessor.to_dict(),
    }


def rebuild_encoder(
    name: str, description: dict[str, Any], weights: dict[str, torch.Tensor]
) -> Encoder:
    """The inverse of `describe_encoder`. It opens no file or URL, as models may be untrusted."""
    encoder = ENCODERS[description["kind"]]
    config = _sanitised(description["config"])
    with torch.device("meta"):  # Checks the sizes against the weights before allocating.
        encoder.untrained(config).load_state_dict(weights, assign=True)
    network = encoder.untrained(config)
    network.load_state_dict(weights)
    preprocessor = getattr(transformers, encoder.preprocessor_class)(**description["preprocessor"])
    return encoder(name, network, preprocessor)


def _sanitised(config: dict[str, Any]) -> dict[str, Any]:
    """The config without keys that hold a local path, or that make transformers fetch code."""
    return {
        key: value
        for key, value in config.items()
        if not key.startswith("_") and "implementation" not in key and key != "auto_map"
    }
