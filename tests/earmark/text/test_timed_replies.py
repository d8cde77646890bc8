import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from earmark.errors import InputError
from earmark.text.timed_replies import read_timed_reply

DOG, CAR = ("a dog barks", ((0.5, 2.3),)), ("a car passes", ((3, 10),))


def events(reply, duration=None):
    found = read_timed_reply(reply, duration).events
    return [(caption.lower().rstrip("."), spans) for caption, spans in found]


@pytest.mark.parametrize(
    "reply",
    [
        "0.50 - 2.30: a dog barks\n3.00 - 10.00: a car passes",
        "0.50 - 2.30: a dog barks. 3.00 - 10.00: a car passes.",
        "0,5 - 2,3: a dog barks\r\n3 - 10: a car passes",
        "[0.5s-2.3s] a dog barks [3s-10s] a car passes",
        "Here are the events:\n\n1. **0.5–2.3 s**: A dog barks.\n2. **3–10 s**: A car passes.",
        "- a dog barks (0.5-2.3)\n- a car passes (3-10)",
        "a dog barks: 0.5 - 2.3\na car passes: 3 - 10",
        "a dog barks [0.5, 2.3], a car passes [3, 10]",
        "A dog barks from <|0.50|>s to <|2.30|>s. A car passes from <|3.00|>s to <|10.00|>s.",
        "A dog barks from 0.5 to 2.3 seconds, and a car passes between 3 and 10 seconds.",
        "A dog barks from 0.5s to 2.3s. From 3s to 10s, a car passes.",
        "From 0.5s to 2.3s, a dog barks. A car passes from 3s to 10s.",
        "A dog (0.5s to 2.3s) barks. A car (3s to 10s) passes.",
        "<|0.50|>a dog barks<|2.30|><|3.00|>a car passes<|10.00|><|endoftext|>",
        "1\n00:00:00,500 --> 00:00:02,300\na dog barks\n\n2\n0:03 --> 0:10\na car passes",
        "a dog barks:\n- 0.5-2.3\na car passes:\n- 3.0-10.0",
        "| Start | End | Sound |\n|---|---|---|\n| 0.5 | 2.3 | a dog barks |\n|3|10|a car passes|",
        "0.5\t2.3\ta dog barks\n3\t10\ta car passes",
        "500-2300 ms: a dog barks\nStart: 3, End: 10, a car passes",
        "<think>0.0 - 1.0: no</think><answer>0.5-2.3: a dog barks\n3-10: a car passes</answer>",
        '```json\n[{"start": 0.5, "end": 2.3, "caption": "a dog barks"},\n'
        '{"onset": "0:03", "offset": "10s", "event": "a car passes"}]\n```',
        '{"events": [{"caption": "a dog barks", "spans": [[0.5, 2.3]]},'
        '{"description": "a car passes", "time": "3-10"}]}',
        '{"a dog barks": "0.5-2.3", "a car passes": ["3-10"], "tags": ["dog", "car"]}',
        '{"caption": "0.5-2.3: a dog barks\\n3-10: a car passes"}',
        '{"a dog barks": [[0.5, 2.3]], "a car passes": [3, 10]}',
        '{"text": "a dog barks", "time": [0.5, 2.3]}\n{"text": "a car passes", "time": [3, 10]}',
        "[{'label': 'a dog barks', 'span': (0.5, 2.3)}, {'name': 'a car passes', 'span': (3, 10)}]",
    ],
)
def test_the_ways_in_which_models_write_times(reply):
    assert events(reply) == [DOG, CAR]


@pytest.mark.parametrize(
    "reply",
    [
        "0.5-2.3: a dog barks\n5.0-6.0: a dog barks",
        "0.5-2.3, 5.0-6.0: a dog barks",
        "A dog barks from 0.5s to 2.3s and again from 5s to 6s.",
        "a dog barks: [[0.5, 2.3], [5, 6]]",
        "a dog barks:\n- 0.5-2.3\n- 5.0-6.0",
    ],
)
def test_one_sentence_may_have_several_spans(reply):
    assert events(reply) == [("a dog barks", ((0.5, 2.3), (5, 6)))]


def test_chinese():
    assert events("0.5秒到2.3秒：狗在叫。\n3-10秒：汽车驶过") == [
        ("狗在叫。", DOG[1]),
        ("汽车驶过", CAR[1]),
    ]


def test_a_start_lasts_until_the_next_one_or_the_end_of_the_clip():
    reply = "[00:00:14] a dog barks\n[00:01:02] a car passes"
    assert events(reply, 70) == [("a dog barks", ((14, 62),)), ("a car passes", ((62, 70),))]
    [problem] = read_timed_reply(reply).problems
    assert str(problem) == "“a car passes” needs both a start and an end."


def test_the_caption_is_the_replys_own_or_else_its_sentences_in_order():
    lines = "3-10: a car passes\n0.5-2.3: a dog barks"
    assert read_timed_reply(lines).caption == "a dog barks; a car passes"
    assert read_timed_reply(f"{lines}\nCaption: A street.").caption == "A street."
    own = '{"caption": "A street.", "events": [{"caption": "a car", "spans": [[3, 10]]}]}'
    assert read_timed_reply(own).caption == "A street."


def test_what_cannot_be_used_is_named_and_the_rest_kept():
    reply = "0-10.9: wind\n5-3: a dog\n8-11.5: a car\nRain falls throughout."
    found = read_timed_reply(reply, 10)
    assert found.events == (("wind", ((0, 10.9),)),)
    assert [*map(str, found.problems)] == [
        "“a dog” from 5 to 3 s is backwards.",
        "“a car” from 8 to 11.5 s goes past the clip's end at 10 s.",
        "“Rain falls throughout.” has no times.",
    ]


@pytest.mark.parametrize(
    ("reply", "reason"),
    [
        ("A dog barks.", "no start and end"),
        ("2-3 dogs bark, and a tone sweeps from 1.5 to 2.5 kHz.", "no start and end"),
        ("<think>0.5 - 2.3: a dog", "no start and end"),
        ('[{"start": 0.5, "end": 2.3, "caption": "a dog"}, {"start": 3, "en', "cut short"),
        ('[{"start": "soon", "end": 2, "caption": "a dog"}]', "soon is not a time"),
        ('[{"start": 0, "end": NaN, "caption": "a dog"}]', "nan is not a time"),
        pytest.param('{"a":' + "[" * 900 + "1" + "]" * 900 + "}", "damaged", id="deep"),
        ("0.5 - 2.3", "has no sentence"),
        ("0.00 - 0.00: a dog", "both a start and an end"),
    ],
)
def test_an_unreadable_reply_is_a_reason(reply, reason):
    with pytest.raises(InputError, match=reason):
        read_timed_reply(reply)


PIECES = [
    *"[](){}|:,.-\n\t ",
    "0.5",
    "12",
    "0:03",
    "s",
    " to ",
    "dog",
    "<|1.00|>",
    '"start":',
    '{"',
]


@settings(max_examples=150, derandomize=True, deadline=None)
@given(st.lists(st.sampled_from(PIECES), max_size=25).map("".join))
def test_any_reply_gives_events_or_a_reason(reply):
    try:
        found = read_timed_reply(reply, 20)
    except InputError:
        return
    assert all(own.caption and 0 <= a <= b <= 21 for own in found.events for a, b in own.spans)
