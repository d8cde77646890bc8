import json

import pytest
import sentencepiece
import torch
import transformers

from earmark.errors import InputError
from earmark.services.translation.local import LocalModel

TINY = {
    "d_model": 8,
    **{f"{side}_layers": 1 for side in ["encoder", "decoder"]},
    **{f"{side}_attention_heads": 1 for side in ["encoder", "decoder"]},
    **{f"{side}_ffn_dim": 8 for side in ["encoder", "decoder"]},
}


@pytest.fixture(scope="module")
def t5():
    try:
        return LocalModel("google-t5/t5-small")
    except InputError as error:
        pytest.skip(str(error))


@pytest.fixture
def pieces(tmp_path):
    """A SentencePiece model and its vocabulary, for tokenizers of models with random weights."""
    sentencepiece.SentencePieceTrainer.train(
        sentence_iterator=iter(["rain and wind"]),
        model_prefix=tmp_path / "pieces",
        model_type="char",
        minloglevel=2,
    )
    tokens = ["<s>", "<pad>", "</s>", "<unk>", ">>cmn_Hans<<", ">>yue<<", *"▁raindw"]
    (tmp_path / "vocab.json").write_text(json.dumps({t: n for n, t in enumerate(tokens)}))
    return str(tmp_path / "pieces.model"), str(tmp_path / "vocab.json")


def saved(folder, tokenizer, config):
    """The model as it loads from a folder, and the token ids that it is then fed."""
    torch.manual_seed(0)
    tokenizer.save_pretrained(folder)
    transformers.AutoModelForSeq2SeqLM.from_config(config).save_pretrained(folder)
    model, fed = LocalModel(str(folder)), []
    for part in [model.model.model.encoder, model.model.model.decoder]:
        part.embed_tokens.register_forward_pre_hook(lambda _, ids: fed.extend(ids[0][0].tolist()))
    return model, fed


def test_a_real_model_translates(t5, translate):
    long = "rain " * 500
    found = translate(t5, ["A dog is barking in the garden.", "The door closes.", long], "en", "de")
    assert "Hund" in found["A dog is barking in the garden."]
    assert "Tür" in found["The door closes."]
    assert found[long] == ""


def test_a_direction_that_the_model_lacks_is_refused(t5, translate):
    with pytest.raises(InputError, match="does not translate from zh to en"):
        translate(t5, ["雨"], "zh", "en")


def test_a_folder_without_a_model_is_named(tmp_path):
    with pytest.raises(InputError, match="cannot be loaded"):
        LocalModel(str(tmp_path))
    with pytest.raises(InputError, match="no model folder absent"):
        LocalModel(str(tmp_path / "absent"))


@pytest.mark.filterwarnings("ignore:.*sacremoses")
def test_marian_is_told_its_target_and_keeps_to_its_direction(tmp_path, pieces, translate):
    model, vocab = pieces
    tokenizer = transformers.MarianTokenizer(
        model, model, vocab, source_lang="eng", target_lang="zho"
    )
    config = transformers.MarianConfig(
        vocab_size=len(tokenizer), pad_token_id=1, decoder_start_token_id=1, **TINY
    )
    marian, fed = saved(tmp_path / "marian", tokenizer, config)
    assert list(translate(marian, ["rain"], "en", "zh")) == ["rain"]
    assert fed[0] == tokenizer.convert_tokens_to_ids(">>cmn_Hans<<")
    with pytest.raises(InputError, match="does not translate from zh to en"):
        translate(marian, ["雨"], "zh", "en")


def test_m2m100_is_told_both_languages(tmp_path, pieces, translate):
    tokenizer = transformers.M2M100Tokenizer(pieces[1], pieces[0])
    config = transformers.M2M100Config(vocab_size=tokenizer.get_lang_id("zu") + 1, **TINY)
    m2m, fed = saved(tmp_path / "m2m", tokenizer, config)
    translate(m2m, ["rain"], "de", "ja")
    assert fed[0] == tokenizer.get_lang_id("de")
    assert tokenizer.get_lang_id("ja") in fed


class NotATensor:
    pass


@pytest.mark.filterwarnings("ignore:.*sacremoses")
def test_torchs_own_format_loads_if_it_holds_all_weights_and_nothing_else(tmp_path, pieces):
    """OPUS-MT is published so, without the weights that are tied or computed."""
    tokenizer = transformers.MarianTokenizer(pieces[0], *pieces, source_lang="en", target_lang="de")
    config = transformers.MarianConfig(
        vocab_size=len(tokenizer), pad_token_id=1, decoder_start_token_id=1, **TINY
    )
    folder = tmp_path / "opus"
    weights = saved(folder, tokenizer, config)[0].model.state_dict()
    published = {k: v for k, v in weights.items() if "lm_head" not in k and "positions" not in k}
    (folder / "model.safetensors").unlink()

    def load(content):
        torch.save(content, folder / "pytorch_model.bin")
        return LocalModel(str(folder)).model.state_dict()

    torch.testing.assert_close(load(published), weights)
    with pytest.raises(InputError, match="lacks 4 of its weights"):
        load({key: value for key, value in published.items() if "fc1" not in key})
    with pytest.raises(InputError, match="cannot be loaded"):
        load(published | {"code": NotATensor()})
