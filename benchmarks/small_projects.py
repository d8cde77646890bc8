"""The attention model's defaults on small projects, with captions in people's own words.

Each ESC-10 recording gets three of Clotho's captions that name its kind of sound and no other. So
the recordings and the sentences are real, but the pairing is generated. Fold 1 is the test.
"""

import argparse
import csv
import random
import re

from earmark.audio.sounds import Sound
from earmark.text.tokens import words
from ml.features.cache import FeatureCache
from ml.features.encoders import extractor_named
from ml.training.examples import CaptionedSound
from ml.training.recipe import Recipe
from ml.training.trainer import Trainer
from tests.shared import SHARED

NAMES = {
    "baby": "bab(y|ies)",
    "chainsaw": "(chain)?saws?",
    "clock": "clocks?",
    "dog": "dogs?",
    "fire": "(camp)?fire",
    "helicopter": "helicopter|(air)?plane",
    "rain": r"rain\w*",
    "waves": "waves?",
}


def named(caption: list[str]) -> set[str]:
    return {kind for kind, name in NAMES.items() if any(re.fullmatch(name, w) for w in caption)}


def recordings(folds: str) -> list[tuple[str, Sound]]:
    return [
        (kind, Sound.from_file(path))
        for kind in NAMES
        for path in sorted((SHARED / "data/esc10" / kind).glob(f"[{folds}]-*.ogg"))
    ]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--clips", type=int, nargs="+", default=[24, 64, 192])
    options = parser.parse_args()

    with (SHARED / "data/clotho/clotho_captions_evaluation.csv").open(encoding="utf-8") as file:
        captions = [words(text) for row in list(csv.reader(file))[1:] for text in row[1:]]
    about = {kind: [caption for caption in captions if named(caption) == {kind}] for kind in NAMES}
    chance, recipe = random.Random(0), Recipe.of()
    train, test = recordings("234"), recordings("1")
    chance.shuffle(train)
    examples = [CaptionedSound(sound, chance.choices(about[kind], k=3)) for kind, sound in train]
    cache = FeatureCache(extractor_named(recipe.features))

    print(f"| Clips | Epoch kept | Sound named, of {len(test)} | Distinct sentences | Example |")
    print("| --- " * 5 + "|")
    for clips in options.clips:
        trainer = Trainer(recipe, examples[:clips], cache)
        while not trainer.finished:
            trainer.train_epoch()
        generated = trainer.model().generate(cache.read(sound) for _, sound in test)
        right = sum(
            named(caption) == {kind} for caption, (kind, _) in zip(generated, test, strict=True)
        )
        distinct = len(set(map(tuple, generated)))
        figures = f"{right / len(test):.0%} | {distinct} | {' '.join(generated[-1])}"
        print(f"| {clips} | {trainer.best_epoch.number} | {figures} |", flush=True)


if __name__ == "__main__":
    main()
