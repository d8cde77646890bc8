"""Time and memory of training on some scenes, and on ten times as many.

Each run has a process and an empty cache of its own. Loading the libraries and the encoder is left
out of the time, since a fixed cost would flatter the ratio.
"""

import argparse
import multiprocessing
import os
import resource
import tempfile
import time
from pathlib import Path

from benchmarks.scene_data import captions_of, make_scenes
from earmark.audio.sounds import Sound
from ml.features.cache import FeatureCache
from ml.features.encoders import extractor_named
from ml.training.examples import CaptionedSound
from ml.training.recipe import MODELS, Recipe
from ml.training.trainer import Trainer

EPOCHS = {"attention": 4, "gru": 1}  # Too few for early stopping to make the two runs differ.


def train(model: str, scenes: Path, clips: int) -> tuple[float, float]:
    """Seconds, and the peak of resident memory in megabytes."""
    os.environ["EARMARK_HOME"] = str(scenes / f"{model}-{clips}")
    recipe = Recipe.of(model, epochs=EPOCHS[model])
    captions = list(captions_of(scenes, "train").items())[: clips + 2]
    examples = [CaptionedSound(Sound.from_file(path), own) for path, own in captions]
    cache = FeatureCache(extractor_named(recipe.features))
    Trainer(recipe, examples[:2], cache)  # The first optimiser imports much of torch.
    del examples[:2]  # Their features are cached now.
    started = time.perf_counter()
    cache.fill([example.sound for example in examples])
    trainer = Trainer(recipe, examples, cache)
    while not trainer.finished:
        trainer.train_epoch()
    return time.perf_counter() - started, resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1024


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--clips", type=int, default=40, help="of the smaller run")
    parser.add_argument("--model", nargs="+", choices=MODELS, default=MODELS)
    options = parser.parse_args()

    print(
        "| Model | Clips | Time (s) | Against the smaller | Memory (MB) |"
        + "\n"
        + "| --- " * 5
        + "|"
    )
    with tempfile.TemporaryDirectory() as folder:
        scenes = make_scenes(Path(folder), 12 * options.clips + 3)
        for model in options.model:
            times = []
            for clips in (options.clips, 10 * options.clips):
                with multiprocessing.get_context("spawn").Pool(1) as pool:
                    seconds, megabytes = pool.apply(train, (model, scenes, clips))
                times.append(seconds)
                ratio = seconds / times[0]
                print(f"| {model} | {clips} | {seconds:.1f} | {ratio:.1f} | {megabytes:.0f} |")


if __name__ == "__main__":
    main()
