import random

import jieba
import pytest

from earmark.text.tokens import _segmenter, join_words, tokenize


@pytest.mark.parametrize("tokenizer", ["word", "char"])
@pytest.mark.parametrize(
    ("typed", "plain"),
    [
        ("医生说话，脚步声。", "医生说话脚步声"),
        ("医生\n说话", "医生说话"),
        ("A dog barks,\r\nloudly!", "a dog barks loudly"),
        ("ＡＴＭ机", "atm机"),
    ],
)
def test_punctuation_case_and_line_breaks_do_not_matter(tokenizer, typed, plain):
    assert tokenize(typed, tokenizer) == tokenize(plain, tokenizer)


def test_mixed_text_is_cut_into_words():
    assert tokenize("医生说 it’s OK") == ["医生", "说", "it's", "ok"]


def test_given_tokens_are_used_exactly_as_given():
    assert tokenize("ignored", "given", ["A", "dog", "."]) == ["A", "dog", "."]


def test_words_join_as_people_write_them():
    assert join_words(["病房", "里", "有", "ct", "机", "声"]) == "病房里有 ct 机声"


def test_the_dictionary_is_the_one_that_jieba_would_load():
    ours = _segmenter()
    assert (ours.FREQ, ours.total) == jieba.Tokenizer.gen_pfdict(jieba.get_dict_file())


def test_ascii_text_has_the_words_that_it_has_beside_other_characters():
    chance = random.Random(0)
    alphabet = [*map(chr, range(128)), *"aZ9'_" * 20]
    for _ in range(2000):
        text = "".join(chance.choices(alphabet, k=12))
        assert tokenize(text) == tokenize(f"{text}。")
