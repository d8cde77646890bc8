"""An epoch of the paper's GRU on ten-second scenes: Earmark's loop beside a plain one.

Every step costs the same, so a few are timed and scaled up to the paper's 3,337 clips.
"""

import argparse
import os
import random
import statistics
import tempfile
import time
from collections.abc import Callable
from pathlib import Path

import torch

from benchmarks.plain_gru import plain_epoch, plain_optimiser
from benchmarks.scene_data import captions_of, make_scenes
from earmark.audio.sounds import Sound
from earmark.runtime.hardware import device_name, has_bfloat16
from ml.features.cache import FeatureCache
from ml.features.spectrograms import SPECTROGRAMS
from ml.training.examples import CaptionedSound
from ml.training.recipe import Recipe
from ml.training.trainer import Trainer

PAPER_CLIPS = 3337
CPU = torch.device("cpu")


def loops(examples: list[CaptionedSound], features: str) -> dict[str, Callable[[], object]]:
    cache = FeatureCache(SPECTROGRAMS[features]())
    plain, tuned, halved = (Trainer(Recipe.of("gru", features), examples, cache) for _ in range(3))
    tuned.bfloat16 = False
    optimiser, chance = plain_optimiser(plain), random.Random(0)
    return {
        "Plain PyTorch, float32": lambda: plain_epoch(plain, optimiser, chance),
        "Earmark, float32": tuned.train_epoch,
        **({"Earmark, bfloat16": halved.train_epoch} if halved.bfloat16 else {}),
    }


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--clips", type=int, default=96, help="96 make three full batches")
    parser.add_argument("--rounds", type=int, default=5)
    parser.add_argument("--features", choices=SPECTROGRAMS, default="lms128")
    parser.add_argument("--cpu-time", action="store_true", help="for a busy machine")
    options = parser.parse_args()
    clock = time.process_time if options.cpu_time else time.perf_counter

    with tempfile.TemporaryDirectory() as folder:
        os.environ |= {"EARMARK_HOME": folder, "CUDA_VISIBLE_DEVICES": ""}
        captions = captions_of(make_scenes(Path(folder), 2 * options.clips), "train")
        examples = [
            CaptionedSound(Sound.from_file(path), tokens) for path, tokens in captions.items()
        ]
        timings: dict[str, list[float]] = {}
        contenders = loops(examples[: options.clips], options.features)
        for _ in range(options.rounds):  # In turns, so that all meet the same disturbances.
            for name, loop in contenders.items():
                started = clock()
                loop()
                timings.setdefault(name, []).append(clock() - started)

    epochs = {
        name: statistics.median(t) * PAPER_CLIPS / options.clips for name, t in timings.items()
    }
    print(f"{device_name(CPU)}, {torch.get_num_threads()} threads, {options.features}\n")
    print(f"| Loop | Epoch of {PAPER_CLIPS:,} clips (s) | Speed-up |\n| --- | --- | --- |")
    for name, seconds in epochs.items():
        print(f"| {name} | {seconds:.0f} | {epochs['Plain PyTorch, float32'] / seconds:.2f} |")
    if not has_bfloat16(CPU):
        print("| Earmark, bfloat16 | not measured: this processor has no bfloat16 | |")


if __name__ == "__main__":
    main()
