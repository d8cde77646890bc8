"""Loads and runs frozen pretrained audio encoders, whose hidden states are pooled per second."""

import functools
import hashlib
import json
import math
from abc import abstractmethod
from typing import Any, ClassVar

import numpy as np
import torch
import transformers
from torch import Tensor
from torch.nn.functional import gelu

from earmark.audio.decoding import Samples
from earmark.errors import InputError
from earmark.runtime.hardware import best_device
from earmark.runtime.pretrained import load_pretrained
from ml.features.extractor import Extractor
from ml.features.spectrograms import SPECTROGRAMS

transformers.logging.set_verbosity_error()  # It lists every weight of the parts left unused.
transformers.logging.disable_progress_bar()

HALF_MAX = torch.finfo(torch.float16).max

# Config keys that change an encoder's output but not its weights.
_OUTPUT_SETTINGS = (
    "activation_function", "encoder_attention_heads", "hidden_act", "num_attention_heads",
    "layer_norm_eps", "frequency_stride", "time_stride", "patch_stride", "window_size",
)  # fmt: skip


class Encoder(Extractor):
    """Extracts the mean, standard deviation and maximum of the hidden states of each second."""

    kind: ClassVar[str]
    # Names within transformers, which imports a family of models only when it is asked for.
    network_class: ClassVar[str]
    preprocessor_class: ClassVar[str]

    def __init__(self, name: str, network: Any, preprocessor: Any) -> None:
        self.name = name
        self.network = network.eval().requires_grad_(False).to(best_device())
        self.preprocessor = preprocessor
        self.rate = preprocessor.sampling_rate

    @classmethod
    def pretrained(cls, source: str, **options: Any) -> Any:
        """Loads the part of a published model that is used."""
        return load_pretrained(getattr(transformers, cls.network_class), source, **options)

    @classmethod
    def untrained(cls, config: dict[str, Any]) -> Any:
        """Builds the same part from its config, with random weights."""
        network = getattr(transformers, cls.network_class)
        return network(network.config_class(**config))

    @abstractmethod
    def states(self, samples: Samples) -> Tensor:
        """The hidden states, as (steps, width), without those of any padding."""

    @functools.cached_property
    def settings(self) -> dict[str, Any]:
        # The weights are hashed, since a model's name does not identify them.
        digest = hashlib.sha256(self.preprocessor.to_json_string().encode())
        config = self.network.config.to_dict()
        output_settings = [config.get(key) for key in _OUTPUT_SETTINGS]
        digest.update(json.dumps(output_settings).encode())
        for _, weights in sorted(self.network.state_dict().items()):
            digest.update(weights.cpu().contiguous().numpy())
        return {"name": self.kind, "version": self.version, "weights": digest.hexdigest()}

    def extract(self, samples: Samples) -> Tensor:
        samples = np.pad(samples, (0, max(0, self.rate // 10 - len(samples))))
        states = self.states(samples)
        seconds = min(max(1, round(len(samples) / self.rate)), len(states))
        pooled = torch.stack([_pooled(second) for second in states.tensor_split(seconds)])
        return pooled.clamp(-HALF_MAX, HALF_MAX).half().cpu()

    def _inputs(self, samples: Samples, **options: Any) -> Any:
        inputs = self.preprocessor(samples, sampling_rate=self.rate, return_tensors="pt", **options)
        return inputs.to(self.network.device, dtype=torch.float32)

    def _without_padding(self, states: Tensor, samples: Samples) -> Tensor:
        return states[: math.ceil(len(states) * len(samples) / (self.window * self.rate))]


class Whisper(Encoder):
    """Whisper's lower layers, concatenated: the upper ones discard all that is not speech."""

    kind = "whisper"
    network_class = "WhisperModel"
    preprocessor_class = "WhisperFeatureExtractor"
    LAYERS = 3

    def __init__(self, name: str, network: Any, preprocessor: Any) -> None:
        super().__init__(name, network, preprocessor)
        self.window = 2 * network.config.max_source_positions * preprocessor.hop_length / self.rate

    @classmethod
    def pretrained(cls, source: str, **options: Any) -> Any:
        encoder = super().pretrained(source, **options).encoder
        del encoder.layers[cls.LAYERS :]
        encoder.config.encoder_layers = len(encoder.layers)
        return encoder

    @classmethod
    def untrained(cls, config: dict[str, Any]) -> Any:
        whisper = transformers.models.whisper.modeling_whisper
        return whisper.WhisperEncoder(transformers.WhisperConfig(**config))

    def states(self, samples: Samples) -> Tensor:
        # The encoder's own forward requires a full window, three times the work for a clip.
        mel = self._inputs(samples, padding="longest").input_features
        outputs = [gelu(self.network.conv2(gelu(self.network.conv1(mel)))).mT]
        hidden = outputs[0] + self.network.embed_positions.weight[: outputs[0].shape[1]]
        for layer in self.network.layers:
            hidden = layer(hidden, None)
            outputs.append(hidden)
        return torch.cat(outputs, dim=2)[0]


class SpectrogramTransformer(Encoder):
    """AST's last layer, averaged over frequency."""

    kind = "audio-spectrogram-transformer"
    network_class = "ASTModel"
    preprocessor_class = "ASTFeatureExtractor"

    def __init__(self, name: str, network: Any, preprocessor: Any) -> None:
        super().__init__(name, network, preprocessor)
        self.window = network.config.max_length / 100

    def states(self, samples: Samples) -> Tensor:
        patches = self.network(**self._inputs(samples)).last_hidden_state[0, 2:]
        bands, steps = self.network.embeddings.get_shape(self.network.config)
        return self._without_padding(patches.view(bands, steps, -1).mean(0), samples)


class Clap(Encoder):
    """The last stage of CLAP's audio tower, averaged over frequency."""

    kind = "clap"
    network_class = "ClapAudioModel"
    preprocessor_class = "ClapFeatureExtractor"

    def __init__(self, name: str, network: Any, preprocessor: Any) -> None:
        super().__init__(name, network, preprocessor)
        self.window = preprocessor.max_length_s

    @classmethod
    def pretrained(cls, source: str, **options: Any) -> Any:
        """Published checkpoints hold both towers, with this one under `audio_model`."""
        return super().pretrained(source, key_mapping={r"^audio_model\.": ""}, **options)

    def states(self, samples: Samples) -> Tensor:
        fusion = self.network.config.enable_fusion
        inputs = self._inputs(samples, truncation="fusion" if fusion else "rand_trunc")
        grid = self.network(**inputs).last_hidden_state[0]
        return self._without_padding(grid.mean(1).T, samples)


def _pooled(states: Tensor) -> Tensor:
    mean = states.mean(0)
    return torch.cat([mean, (states - mean).square().mean(0).sqrt(), states.amax(0)])


ENCODERS: dict[str, type[Encoder]] = {
    encoder.kind: encoder for encoder in (Whisper, SpectrogramTransformer, Clap)
}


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
