"""Whether the GRU learns as well from Earmark's batches of whole clips as from the plain loop's.

Both take the same number of steps. To afford several seeds, the scenes are fewer and their
frames are thinned out; `--clips 3707 --thin 1` is the full size, and takes hours.
"""

import argparse
import csv
import os
import random
import statistics
import tempfile
from pathlib import Path
from typing import Any

from benchmarks.plain_gru import plain_epoch, plain_optimiser
from benchmarks.scene_data import accuracy, captions_of, make_scenes
from ml.features.cache import FeatureCache, Sound
from ml.features.spectrograms import LogMel
from ml.training.examples import Example
from ml.training.recipe import Recipe
from ml.training.trainer import Trainer


class ThinnedLogMel(LogMel):
    def __init__(self, thin: int) -> None:
        super().__init__()
        self.SHIFT = LogMel.SHIFT * thin

    @property
    def settings(self) -> dict[str, Any]:
        return super().settings | {"shift": self.SHIFT}


def share_named(trainer: Trainer, dev: list[Sound], scenes: Path) -> float:
    said = trainer.captioner(latest=True).caption_all(dev)
    with (scenes / "predicted.csv").open("w", newline="") as file:
        rows = [(sound.name, " ".join(words)) for sound, words in zip(dev, said, strict=True)]
        csv.writer(file).writerows([("file_name", "caption_predicted"), *rows])
    return accuracy(scenes, scenes / "predicted.csv")["both_sounds"]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--clips", type=int, default=1200)
    parser.add_argument("--thin", type=int, default=25, help="keep one frame in so many")
    parser.add_argument("--epochs", type=int, default=3)
    parser.add_argument("--seeds", type=int, default=3)
    options = parser.parse_args()

    shares: dict[str, list[float]] = {"Plain PyTorch": [], "Earmark": []}
    with tempfile.TemporaryDirectory() as folder:
        os.environ |= {"EARMARK_HOME": folder, "CUDA_VISIBLE_DEVICES": ""}
        scenes = make_scenes(Path(folder), options.clips)
        train = [Example(Sound.from_file(p), c) for p, c in captions_of(scenes, "train").items()]
        dev = [Sound.from_file(path) for path in captions_of(scenes, "dev")]
        cache = FeatureCache(ThinnedLogMel(options.thin))
        for seed in range(options.seeds):
            recipe = Recipe.of("gru", epochs=options.epochs, seed=seed)
            plain, tuned = Trainer(recipe, train, cache), Trainer(recipe, train, cache)
            optimiser, chance = plain_optimiser(plain), random.Random(seed)
            for _ in range(options.epochs):
                plain_epoch(plain, optimiser, chance)
                tuned.train_epoch()
            for named, trainer in zip(shares.values(), (plain, tuned), strict=True):
                named.append(share_named(trainer, dev, scenes))

    print(f"| Loop | Both sounds named, of {len(dev)} dev scenes | By seed |\n| --- | --- | --- |")
    for name, named in shares.items():
        print(f"| {name} | {statistics.mean(named):.1%} | {', '.join(f'{s:.1%}' for s in named)} |")


if __name__ == "__main__":
    main()
