import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from earmark.metrics.support import as_written, commonest, marked


@pytest.mark.parametrize(
    ("text", "named", "underlined"),
    [
        ("A Dog barks, then a hotdog and a dog.", ["Dog"], ["Dog", "dog"]),
        (
            "The dog’s ＢＡＲＫ at the cafe\u0301 door",
            ["dog's", "bark", "door"],
            ["dog’s", "ＢＡＲＫ", "door"],
        ),
        ("½ ❤️ <b>rain</b>", ["rain"], ["rain"]),
        ("病人 和 一群 人 在 看 TV", ["人", "TV"], ["人", "TV"]),
        ("医生在弹\n钢琴。", ["弹钢琴"], ["弹\n钢琴"]),
        ("a dog barks", [], []),
    ],
)
def test_only_whole_named_words_are_marked(text, named, underlined):
    assert [piece.text for piece in marked(text, named) if piece.is_marked] == underlined


@settings(max_examples=100, derandomize=True, deadline=None)
@given(st.text())
def test_marking_keeps_the_text(text):
    assert "".join(piece.text for piece in marked(text, text.split())) == text


def test_a_word_is_given_as_written():
    assert as_written("dog's", "Hotdogs, and a DOG’s bark") == "DOG’s"


def test_the_commonest_words_are_counted_once_for_each_clip():
    named = [["Wind", "winds", "dogs"], [], ["dog", "car"], ["Dog"]]
    [counts] = commonest({"unsupported": named, "judge_reason": ["fine"] * 4}).values()
    assert [each["clips"] for each in counts] == [3, 1, 1]
    assert [each["word"] for each in counts[:2]] == ["dog", "car"]
