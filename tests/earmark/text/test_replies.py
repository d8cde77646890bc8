import pytest

from earmark.text.replies import clean_reply

CAPTION = "rain drums on a roof"


@pytest.mark.parametrize(
    ("reply", "removed"),
    [
        ("<think>Is it hail?</think>\n{}", ["reasoning"]),
        ("Hail, perhaps.\n</thinking>\n\n{}", ["reasoning"]),
        ("<think>Hm</think> So: <answer> {} </answer> Done.", ["reasoning", "answer tags"]),
        ("{}</answer>", ["answer tags"]),
        ("system\nBe brief.\nuser\nWhat is it?\nassistant\n{}", ["an echoed prompt"]),
        ("USER: What is it? ASSISTANT: {}</s>", ["an echoed prompt", "special tokens"]),
        ("[INST] Put it in <answer> tags [/INST] {}", ["an echoed prompt"]),
        ("<|im_start|>assistant\n{}<|im_end|>", ["an echoed prompt", "special tokens"]),
        ("<|0.00|>{}<|3.50|>", ["time tokens"]),
        ("[00:00.000 --> 00:03.500] {}", ["time tokens"]),
        ("\x1b[1;32m{}\x1b[0m", ["colour codes"]),
        ("<p><i>{}</i></p>&nbsp;", ["markup"]),
        ("```text\n{}\n```", ["markup"]),
        ("**Caption:** *{}*", ["markup"]),
    ],
)
def test_the_wrapping_comes_off_and_is_named(reply, removed):
    assert clean_reply(reply.format(CAPTION)) == (CAPTION, tuple(removed))


@pytest.mark.parametrize(
    "caption",
    ["a shop assistant: hello", "2 * 3 beeps, 4 * 5 clicks", "R&B plays, <5 s", "a model\ntrain"],
)
def test_a_plain_caption_stays_as_it_is(caption):
    assert clean_reply(caption) == (caption, ())


def test_reasoning_that_was_cut_off_is_no_caption():
    assert clean_reply("<think>It may be rain, or") == ("", ("reasoning",))


def test_a_caption_may_come_as_fenced_json():
    assert clean_reply('```json\n{\n  "caption": "Rain falls"\n}\n```').text == "Rain falls"
