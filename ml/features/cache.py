"""Keeps each clip's features on disk, for every run and language that needs them."""

import hashlib
import json
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import numpy as np
import torch
from torch import Tensor

from earmark.audio.sounds import Sound
from earmark.progress import Progress, no_progress
from earmark.runtime.folders import cache_file, cache_folder
from earmark.runtime.hardware import one_thread_each
from ml.features.extractor import Extractor

DECODING = 2  # Raise it with any change to the samples that are decoded from a file.


class FeatureCache:
    """Features as .npy files, keyed by the sound's hash and the extractor's full settings."""

    def __init__(self, extractor: Extractor) -> None:
        self.extractor = extractor
        settings = json.dumps([DECODING, extractor.settings], sort_keys=True).encode()
        key = f"{extractor.settings['name']}-{hashlib.sha256(settings).hexdigest()[:16]}"
        self.folder = cache_folder(f"features/{key}")

    def fill(self, sounds: Sequence[Sound], progress: Progress = no_progress) -> None:
        """Extracts and stores the features that are not cached yet, in parallel."""
        missing = {sound.content_hash: sound for sound in sounds if not self._path(sound).exists()}
        # One clip per core is faster than all cores on one clip.
        with one_thread_each() as cores, ThreadPoolExecutor(cores) as pool:
            try:
                for done, _ in enumerate(pool.map(self._store, missing.values()), 1):
                    progress("Computing features", done, len(missing))
            finally:
                pool.shutdown(cancel_futures=True)

    def read(self, sound: Sound) -> Tensor:
        try:
            return torch.from_numpy(np.load(self._path(sound)))
        except (FileNotFoundError, EOFError, ValueError):  # Deleted, or cut short by a power cut.
            self._store(sound)
            return torch.from_numpy(np.load(self._path(sound)))

    def _store(self, sound: Sound) -> None:
        frames = self.extractor.of_sound(sound)
        with cache_file(self._path(sound)) as file:
            np.save(file, frames.numpy())

    def _path(self, sound: Sound) -> Path:
        return self.folder / sound.content_hash[:2] / f"{sound.content_hash}.npy"
