"""Generated sounds, and tiny encoders with random weights, for tests that train."""

import numpy as np
import soundfile
import torch
import transformers

from earmark.audio.sounds import Sound
from ml.training.examples import CaptionedSound

RATE = 16_000
CAPTIONS = {"hum": "a low hum", "whistle": "someone whistles loudly", "hiss": "steam hisses"}


def samples(kind, seconds=0.3, seed=0):
    chance = np.random.default_rng(seed)
    time = np.arange(round(seconds * RATE)) / RATE
    noise = chance.normal(size=len(time))
    pitch = {"hum": 200, "whistle": 2500, "hiss": 0}[kind] * chance.uniform(0.97, 1.03)
    sound = np.sin(2 * np.pi * pitch * time) + (0.5 if kind == "hiss" else 0.01) * noise
    return (chance.uniform(0.2, 0.4) * sound).astype(np.float32)


def write_sound(path, kind, seconds=0.3, seed=0):
    soundfile.write(path, samples(kind, seconds, seed), RATE)
    return path


def examples(folder, count, first_seed=0, seconds=0.3):
    kinds = list(CAPTIONS) * count
    return [
        CaptionedSound(
            Sound.from_file(write_sound(folder / f"{kind}{seed}.wav", kind, seconds, seed)),
            [CAPTIONS[kind].split()] * 2,
        )
        for seed, kind in enumerate(kinds[:count], first_seed)
    ]


def tiny_encoder(folder, kind="whisper"):
    """Saves a whole model of that family as its makers publish them, with a window of 2 s."""
    torch.manual_seed(0)
    for part in {"whisper": _whisper, "ast": _ast, "clap": _clap, "fused clap": _fused}[kind]():
        part.save_pretrained(folder)
    return str(folder)


def _whisper():
    config = transformers.WhisperConfig(
        d_model=16,
        encoder_layers=4,
        decoder_layers=1,
        encoder_attention_heads=2,
        decoder_attention_heads=2,
        encoder_ffn_dim=16,
        decoder_ffn_dim=16,
        max_source_positions=100,
    )
    return (
        transformers.WhisperForConditionalGeneration(config),
        transformers.WhisperFeatureExtractor(chunk_length=2),
    )


def _ast():
    config = transformers.ASTConfig(
        hidden_size=16,
        num_hidden_layers=1,
        num_attention_heads=2,
        intermediate_size=16,
        max_length=200,
        num_mel_bins=32,
    )
    return (
        transformers.ASTForAudioClassification(config),
        transformers.ASTFeatureExtractor(max_length=200, num_mel_bins=32),
    )


def _clap(fusion=False):
    audio = {
        "spec_size": 64,
        "num_mel_bins": 16,
        "window_size": 4,
        "patch_embeds_hidden_size": 8,
        "hidden_size": 16,
        "depths": [1, 1],
        "num_attention_heads": [2, 2],
        "enable_fusion": fusion,
    }
    text = {"hidden_size": 8, "num_hidden_layers": 1, "num_attention_heads": 1, "vocab_size": 9}
    return (
        transformers.ClapModel(transformers.ClapConfig(text_config=text, audio_config=audio)),
        transformers.ClapFeatureExtractor(feature_size=16, max_length_s=2),
    )


def _fused():
    return _clap(fusion=True)
