import pytest

from captioning.training.jobs import start_run
from ml.training.recipe import Recipe
from tests.factories import make_clip
from tests.ml import sounds


@pytest.fixture
def clips(project, tmp_path):
    """Generated hums, whistles and hisses: nine in train, and one of each in dev."""
    return [
        make_clip(
            project,
            f"{kind}{seed}.wav",
            media=sounds.write_sound(tmp_path / "clip.wav", kind, 1, seed),
            captions=[text, text],
            split="train" if seed else "dev",
        )
        for seed in range(4)
        for kind, text in sounds.CAPTIONS.items()
    ]


@pytest.fixture(scope="session")
def encoder(tmp_path_factory):
    return sounds.tiny_encoder(tmp_path_factory.mktemp("encoders") / "tiny-whisper")


@pytest.fixture
def run(admin, clips, encoder, run_jobs):
    """A finished run, whose model knows the three sounds."""
    run = start_run(actor=admin, recipe=Recipe.of("attention", encoder, epochs=8))
    run_jobs()
    run.refresh_from_db()
    return run
