from dataclasses import replace
from unittest import mock

import pytest
import torch

from earmark.errors import InputError
from ml.features.cache import FeatureCache
from ml.features.encoders import extractor_named
from ml.training.checkpoints import restore_checkpoint, save_checkpoint
from ml.training.recipe import Recipe
from ml.training.regimes import AttentionRegime, Epoch, PaperRegime, regime_of
from ml.training.trainer import Trainer
from tests.ml import sounds


@pytest.fixture(scope="module")
def examples(tmp_path_factory):
    return sounds.examples(tmp_path_factory.mktemp("clips"), 30)


@pytest.fixture(scope="module", params=["gru", "attention"])
def recipe(request, tmp_path_factory):
    if request.param == "gru":
        return Recipe.of("gru", epochs=6)
    return Recipe.of("attention", sounds.tiny_encoder(tmp_path_factory.mktemp("encoder")), 3)


def trainer_for(recipe, examples):
    return Trainer(recipe, examples, FeatureCache(extractor_named(recipe.features)))


def finish(trainer):
    while not trainer.finished:
        trainer.train_epoch()
    return trainer


def test_learns_to_tell_unseen_sounds_apart(recipe, examples, tmp_path):
    model = finish(trainer_for(recipe, examples)).model()
    unheard = [example.sound for example in sounds.examples(tmp_path, 3, first_seed=100)]
    assert model.generate(map(model.extractor.of_sound, unheard)) == [
        text.split() for text in sounds.CAPTIONS.values()
    ]


def test_a_resumed_run_ends_exactly_as_an_unbroken_one(recipe, examples, tmp_path):
    recipe, examples = replace(recipe, epochs=2), examples[:4]
    unbroken = trainer_for(recipe, examples)
    unbroken.train_epoch()
    save_checkpoint(unbroken, tmp_path / "checkpoint")
    finish(unbroken)

    resumed = trainer_for(recipe, examples)
    restore_checkpoint(resumed, tmp_path / "checkpoint")
    finish(resumed)
    assert [e.loss for e in resumed.history] == [e.loss for e in unbroken.history]
    for ours, theirs in zip(
        resumed.best_network.parameters(), unbroken.best_network.parameters(), strict=True
    ):
        assert torch.equal(ours, theirs)

    with pytest.raises(InputError, match="cannot go on"):
        restore_checkpoint(trainer_for(recipe, examples[:2]), tmp_path / "checkpoint")


def test_the_seed_decides_the_run(recipe, examples):
    one, same, other = (
        trainer_for(replace(recipe, seed=seed), examples[:3]).train_epoch() for seed in (1, 1, 2)
    )
    assert one.loss == same.loss != other.loss


def test_each_model_keeps_the_epoch_that_its_rule_names():
    losses = [(3, 3), (2, 1), (1, 2), (1.1, 2), (1.2, 2), (1.3, 2), (1.4, 2)]
    history = [Epoch(number, *pair, 0) for number, pair in enumerate(losses, 1)]
    assert PaperRegime().best(history).number == 3
    assert not PaperRegime().stops_early(history)
    assert AttentionRegime().best(history).number == 2
    assert AttentionRegime().stops_early(history)
    assert not AttentionRegime().stops_early(history[:3])


def test_the_rate_is_the_papers_in_the_plain_loop_and_falls_at_the_end_of_the_default_one():
    plain, default = (regime_of(Recipe.of("gru", plain_loop=each)) for each in (True, False))
    moments = (0, 0.7, 0.85, 1)
    assert [plain.learning_rate(each) for each in moments] == [0.004] * 4
    assert [default.learning_rate(each) for each in moments] == pytest.approx(
        [0.004, 0.004, 0.002, 0]
    )


def test_without_held_out_clips_the_last_epoch_is_kept():
    history = [Epoch(number, 1, None, 0) for number in range(1, 10)]
    assert AttentionRegime().best(history).number == 9


def test_one_clip_is_too_few(examples):
    with pytest.raises(InputError, match="at least two clips"):
        trainer_for(Recipe.of("gru"), examples[:1])


def test_a_clip_too_long_for_the_gru_is_named_before_training(examples, monkeypatch):
    monkeypatch.setattr(PaperRegime, "max_frames", 10)
    with pytest.raises(InputError, match=r"hum0\.wav is too long"):
        trainer_for(Recipe.of("gru"), examples)


@pytest.mark.parametrize(
    ("choices", "cause"),
    [
        ({"model": "lstm"}, "no model lstm"),
        ({"model": "gru", "features": "mfcc"}, "not mfcc"),
        ({"model": "attention", "features": "lms128"}, "is for the GRU"),
        ({"epochs": 0}, "epochs"),
        ({"seed": -1}, "seed"),
    ],
)
def test_bad_choices_are_named(choices, cause):
    with pytest.raises(InputError, match=cause):
        Recipe.of(**choices)


@pytest.mark.skipif(not torch.cuda.is_available(), reason="needs a GPU")
def test_it_learns_on_a_gpu_unless_told_to_use_the_cpu(recipe, examples, monkeypatch):
    trainer = finish(trainer_for(recipe, examples))
    assert trainer.network.device.type == "cuda"
    assert trainer.history[-1].loss < trainer.history[0].loss
    monkeypatch.setenv("EARMARK_DEVICE", "cpu")
    assert trainer_for(recipe, examples).network.device.type == "cpu"


def test_the_plain_loop_encodes_a_clip_for_each_of_its_captions(examples):
    twice = [replace(example, captions=[*example.captions[:1]] * 2) for example in examples]
    encoded = {}
    for plain_loop in (False, True):
        trainer = trainer_for(Recipe.of("gru", epochs=1, plain_loop=plain_loop), twice)
        with mock.patch.object(trainer.network, "encode", wraps=trainer.network.encode) as encode:
            trainer.train_epoch()
        encoded[plain_loop] = sum(len(call.args[0]) for call in encode.call_args_list)
    assert encoded == {False: len(examples), True: 2 * len(examples)}
