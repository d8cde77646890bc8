import numpy as np
import pytest
import torch
import transformers
from safetensors.torch import load_file, save_file

from earmark.errors import InputError
from ml.features.encoders import describe_encoder, fetch_encoder, rebuild_encoder
from tests.ml.sounds import samples, tiny_encoder


@pytest.fixture(scope="module", params=["whisper", "ast", "clap", "fused clap"])
def encoder(request, tmp_path_factory):
    return fetch_encoder(tiny_encoder(tmp_path_factory.mktemp("encoder"), request.param))


def noise(encoder, seconds):
    return np.random.default_rng(0).normal(0, 0.1, round(seconds * encoder.rate)).astype("float32")


@pytest.mark.parametrize(("seconds", "frames"), [(0.001, 1), (1, 1), (2.01, 2), (5, 5)])
def test_gives_a_frame_a_second_below_and_above_its_window(encoder, seconds, frames):
    output = encoder.of_samples(noise(encoder, seconds))
    assert encoder.window == 2
    assert len(output) == frames
    assert output.isfinite().all()


def test_frames_follow_time(encoder):
    steady = noise(encoder, 2)
    cut_off = np.concatenate([steady[: int(1.4 * encoder.rate)], noise(encoder, 0.6) / 100])
    first, second = (encoder.of_samples(steady) - encoder.of_samples(cut_off)).abs().mean(1)
    assert second > 2 * first


def test_a_rebuilt_encoder_is_the_same_and_shares_its_cache(encoder):
    description = describe_encoder(encoder)
    rebuilt = rebuild_encoder("copy", description, encoder.network.state_dict())
    sound = noise(encoder, 1)
    assert torch.equal(rebuilt.of_samples(sound), encoder.of_samples(sound))
    assert rebuilt.settings == encoder.settings
    assert encoder.name not in str(description)


def test_whispers_layers_called_directly_match_its_own_forward(tmp_path):
    encoder = fetch_encoder(tiny_encoder(tmp_path))
    sound = samples("whistle", 2)
    mel = encoder.preprocessor(sound, sampling_rate=16_000, return_tensors="pt").input_features
    whole = transformers.WhisperModel.from_pretrained(tmp_path).encoder
    layers = whole(mel, output_hidden_states=True).hidden_states[1:4]
    torch.testing.assert_close(encoder.states(sound)[:, 16:], torch.cat(layers, dim=2)[0])


def test_another_kind_of_model_is_refused(tmp_path):
    transformers.BertConfig().save_pretrained(tmp_path)
    with pytest.raises(InputError, match="not a Whisper, AST or CLAP"):
        fetch_encoder(str(tmp_path))


def test_a_folder_without_weights_is_named(tmp_path):
    transformers.WhisperConfig().save_pretrained(tmp_path)
    with pytest.raises(InputError, match=r"cannot be loaded.*safetensors"):
        fetch_encoder(str(tmp_path))


def test_its_weights_are_the_checkpoints(encoder):
    published = list(load_file(f"{encoder.name}/model.safetensors").values())
    for name, weights in encoder.network.named_parameters():
        assert any(weights.shape == x.shape and torch.equal(weights, x) for x in published), name


def test_a_checkpoint_that_lacks_weights_is_refused(tmp_path):
    path = f"{tiny_encoder(tmp_path, 'clap')}/model.safetensors"
    save_file({k: v for k, v in load_file(path).items() if "patch_embed" not in k}, path)
    with pytest.raises(InputError, match=r"lacks \d+ of its weights, such as .*patch_embed"):
        fetch_encoder(str(tmp_path))
