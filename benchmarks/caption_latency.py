"""From a ten-second file to its caption, with the model loaded.

Without arguments, the networks are untrained, know 5,000 words and never end a sentence before the
fiftieth word: the slowest case.
"""

import argparse
import statistics
import tempfile
import time
from pathlib import Path

import torch

from benchmarks.scene_data import make_scenes
from earmark.audio.sounds import Sound
from earmark.runtime.hardware import best_device
from ml.features.encoders import extractor_named
from ml.model import NETWORKS, TrainedModel, load_model
from ml.networks.base import END, Vocabulary
from ml.training.recipe import DEFAULT_ENCODER, PAPER_FEATURES, model_for_features


def untrained(features: str, sample: Path) -> TrainedModel:
    model, extractor = model_for_features(features), extractor_named(features)
    vocabulary = Vocabulary(f"w{number}" for number in range(5000))
    network = NETWORKS[model](
        features=extractor.of_sound(Sound.from_file(sample)).shape[1], words=len(vocabulary)
    )
    *_, output_bias = network.parameters()
    with torch.no_grad():
        output_bias[END] = -100
    return TrainedModel(model, network.to(best_device()), vocabulary, extractor)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("models", nargs="*", type=Path, help="trained models to time as well")
    parser.add_argument("--clips", type=int, default=10)
    options = parser.parse_args()

    print("| Model | Mean words | Median (s) | Slowest (s) |\n| --- | --- | --- | --- |")
    with tempfile.TemporaryDirectory() as folder:
        files = sorted((make_scenes(Path(folder), options.clips) / "audio").iterdir())
        models = {name: untrained(name, files[0]) for name in (DEFAULT_ENCODER, *PAPER_FEATURES)}
        models |= {path.name: load_model(path) for path in options.models}
        for name, model in models.items():
            times, lengths = [], []
            for file in files:
                started = time.perf_counter()
                (caption,) = model.generate([model.extractor.of_sound(Sound.from_file(file))])
                times.append(time.perf_counter() - started)
                lengths.append(len(caption))
            figures = f"{statistics.mean(lengths):.0f} | {statistics.median(times):.2f}"
            print(f"| {model.kind}, {name} | {figures} | {max(times):.2f} |")


if __name__ == "__main__":
    main()
