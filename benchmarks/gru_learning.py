"""Whether the GRU learns as well in Earmark's loop, which encodes a clip once, as in the plain one.

Both take the same number of steps. To afford several seeds, the scenes are fewer and their
frames are thinned out; `--clips 3337 --thin 1` is the full size, and takes hours.
"""

import argparse
import csv
import multiprocessing
import os
import random
import statistics
import sys
import tempfile
from pathlib import Path
from typing import Any

import torch

from benchmarks.plain_gru import plain_epoch, plain_optimiser
from benchmarks.scene_data import ALL_CLIPS, accuracy, captions_of, make_scenes
from earmark.audio.sounds import Sound
from ml.features.cache import FeatureCache
from ml.features.spectrograms import LogMel
from ml.training.examples import CaptionedSound
from ml.training.recipe import Recipe
from ml.training.trainer import Trainer

LOOPS = ("Plain PyTorch", "Earmark")


class ThinnedLogMel(LogMel):
    def __init__(self, thin: int) -> None:
        super().__init__()
        self.SHIFT = LogMel.SHIFT * thin

    @property
    def settings(self) -> dict[str, Any]:
        return super().settings | {"shift": self.SHIFT}


def share_named(trainer: Trainer, dev: list[Sound], scenes: Path) -> float:
    tokens = trainer.model(latest=True).generate(map(trainer.cache.read, dev))
    with tempfile.NamedTemporaryFile("w", newline="", suffix=".csv") as file:
        rows = [(sound.name, " ".join(words)) for sound, words in zip(dev, tokens, strict=True)]
        csv.writer(file).writerows([("file_name", "caption_predicted"), *rows])
        file.flush()
        return accuracy(scenes, Path(file.name))["both_sounds"]


def learn(options: argparse.Namespace, loop: str, seed: int) -> list[float]:
    """The share of dev scenes with both sounds named, after each of the chosen epochs."""
    torch.set_num_threads(1)
    captions = list(captions_of(options.scenes, "train").items())[: options.clips]
    train = [CaptionedSound(Sound.from_file(path), tokens) for path, tokens in captions]
    dev = [Sound.from_file(path) for path in captions_of(options.scenes, "dev")]
    recipe = Recipe.of("gru", epochs=max(options.epochs), seed=seed)
    trainer = Trainer(recipe, train, FeatureCache(ThinnedLogMel(options.thin)))
    optimiser, chance, shares = plain_optimiser(trainer), random.Random(seed), []
    for epoch in range(1, recipe.epochs + 1):
        if loop == "Earmark":
            trainer.train_epoch()
        else:
            plain_epoch(trainer, optimiser, chance)
        if epoch in options.epochs:
            shares.append(share_named(trainer, dev, options.scenes))
    print(f"{loop}, seed {seed}: {', '.join(f'{s:.1%}' for s in shares)}", file=sys.stderr)
    return shares


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--scenes", type=Path, help="a folder that scenes.py has made")
    parser.add_argument("--clips", type=int, default=1000, help="to learn from")
    parser.add_argument("--thin", type=int, default=25, help="keep one frame in so many")
    parser.add_argument("--epochs", type=int, nargs="+", default=[3, 5, 10, 15, 20])
    parser.add_argument("--seeds", type=int, default=3)
    options = parser.parse_args()

    with tempfile.TemporaryDirectory() as folder:
        os.environ |= {"EARMARK_HOME": folder, "CUDA_VISIBLE_DEVICES": ""}
        options.scenes = make_scenes(options.scenes or Path(folder), ALL_CLIPS)
        runs = [(options, loop, seed) for seed in range(options.seeds) for loop in LOOPS]
        with multiprocessing.get_context("spawn").Pool() as pool:
            shares = pool.starmap(learn, runs, chunksize=1)

    print(f"| Epochs | {' | '.join(LOOPS)} |\n| --- | --- | --- |")
    for place, epochs in enumerate(sorted(options.epochs)):
        by_loop = (
            [run[place] for run in shares[first :: len(LOOPS)]] for first in range(len(LOOPS))
        )
        cells = (f"{statistics.mean(s):.1%} ({min(s):.1%} to {max(s):.1%})" for s in by_loop)
        print(f"| {epochs} | {' | '.join(cells)} |")


if __name__ == "__main__":
    main()
