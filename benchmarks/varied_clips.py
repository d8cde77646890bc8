"""How many classes 20 varied clips cover, against 20 at random, on lopsided samples of ESC-10.

The recordings (Piczak; CC BY 3.0) are imported as in a project, so their playable copies are
compared. Near-duplicates are generated from them: quieter, a little shorter, and encoded again.
"""

import os
import tempfile
import time
from pathlib import Path

import click
import numpy as np
import soundfile

from earmark.audio.sounds import Sound
from ml.features.embeddings import SPECTROGRAM, embed, farthest_first
from ml.training.recipe import DEFAULT_ENCODER
from tests.lopsided import lopsided
from tests.shared import SHARED

COUNT, ORIGINALS = 20, 40
FIRST_SEED = 1000  # The embeddings were chosen on seeds below 100.


def playable(files, folder):
    from webapp.site import open_site

    os.environ["EARMARK_HOME"] = str(folder)
    open_site()
    from django.core.files.storage import default_storage

    from tests.factories import make_clip, make_project

    project = make_project()
    clips = [make_clip(project, media=file) for file in files]
    return [Sound.from_file(Path(default_storage.path(clip.audio))) for clip in clips]


def near_duplicate(file, folder):
    samples, rate = soundfile.read(file)
    soundfile.write(path := folder / f"{file.stem}.ogg", samples[: -rate // 20] / 4, rate)
    return path


def coverage(sounds, classes, source, seeds, one_of_each):
    """For each seed, the classes among the varied clips, the random ones, and all."""
    for seed in seeds:
        random = np.random.default_rng(seed)
        pool = lopsided(classes, random, one_of_each=one_of_each)
        varied = pool[farthest_first(embed([sounds[n] for n in pool], source), COUNT)]
        at_random = random.choice(pool, COUNT, replace=False)
        yield [len(set(classes[chosen])) for chosen in (varied, at_random, pool)]


@click.command(help=__doc__)
@click.option("--embedding", "sources", multiple=True, default=[DEFAULT_ENCODER, SPECTROGRAM])
@click.option("--seeds", default=100)
def main(sources, seeds):
    files = sorted((SHARED / "data/esc10").glob("*/*.ogg"))
    classes, step = np.array([file.parent.name for file in files]), len(files) // ORIGINALS
    with tempfile.TemporaryDirectory() as name:
        copies = [near_duplicate(file, Path(name)) for file in files[::step]]
        sounds = playable([*files, *copies], Path(name) / "home")
        for source in sources:
            start = time.perf_counter()
            points = embed(sounds, source)
            print(f"{source}: {(time.perf_counter() - start) / len(sounds):.3f} s a clip")
            for one_of_each, rare in ((True, "of seven classes"), (False, "drawn at random")):
                held_out = range(FIRST_SEED, FIRST_SEED + seeds)
                counts = np.array(list(coverage(sounds, classes, source, held_out, one_of_each)))
                gain = counts[:, 0] - counts[:, 1]
                print(
                    "  Rare clips {}: varied {:.2f}, random {:.2f}, present {:.2f};".format(
                        rare, *counts.mean(axis=0)
                    ),
                    f"gain {gain.mean():.2f} ± {1.96 * gain.std(ddof=1) / seeds**0.5:.2f}",
                )
            pairs = np.concatenate([points[: len(files) : step], points[len(files) :]])
            chosen = farthest_first(pairs, len(pairs))
            distinct = len({index % ORIGINALS for index in chosen})
            print(
                f"  Asked for all of {ORIGINALS} clips and their near-duplicates: {distinct} "
                f"different ones, and {len(chosen) - distinct} a second time"
            )


if __name__ == "__main__":
    main()
