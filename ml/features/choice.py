"""Finds features by the name that a user gives."""

from ml.features.extractor import Extractor
from ml.features.pretrained import fetch_encoder
from ml.features.spectrograms import SPECTROGRAMS


def extractor_named(name: str) -> Extractor:
    """`lms128`, `fbank64`, or an encoder's Hugging Face name or folder."""
    return SPECTROGRAMS[name]() if name in SPECTROGRAMS else fetch_encoder(name)
