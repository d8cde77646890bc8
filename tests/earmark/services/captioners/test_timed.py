"""`earmark caption --timed`, with a service that says when and with one that does not."""

import pytest

from earmark.services.captioners.service import PROMPTS, TIMED_PROMPTS


@pytest.mark.parametrize(
    "reply",
    [
        "0.50 - 2.30: a dog barks",
        "<think>From 1 s to 2 s?</think>a dog barks from <|0.50|>s to <|2.30|>s",
        '```json\n[{"start": 0.5, "end": 2.3, "caption": "a dog barks"}]\n```',
    ],
)
def test_a_service_is_asked_for_times_and_they_are_read(service, tones, caption, reply):
    service.caption = lambda request: reply
    result = caption("listener", tones(1, seconds=3), "--timed")
    assert result.rows == [["1000.wav", "0.5", "2.3", "a dog barks", "1"]]
    assert [request.prompt for request in service.requests] == [TIMED_PROMPTS["en"]]


def test_an_answer_without_times_is_a_reason_and_no_guess(service, tones, caption):
    service.caption = lambda request: "A dog barks 2-3 times."
    result = caption("listener", tones(1, seconds=3), "--timed")
    assert result.rows == [["1000.wav", "", "", "", ""]]
    assert "1000.wav has no caption. Its times cannot be read" in result.stderr


def test_a_long_recording_is_sent_in_parts_whose_times_are_moved(service, tones, caption):
    service.configure(service.config, max_seconds=4, parallel=1)
    replies = iter(["0-1: a bell\n3-4.5: rain", "0-2: Rain.\n1-2: a bell"])
    service.caption = lambda request: next(replies)
    assert [row[1:] for row in caption("listener", tones(1, seconds=7), "--timed").rows] == [
        ["0.0", "1.0", "a bell", "1"],
        ["5.0", "6.0", "a bell", "1"],
        ["3.0", "6.0", "rain", "2"],
    ]


def test_any_other_captioner_gets_windows_and_equal_neighbours_are_joined(service, tones, caption):
    service.configure(service.config, tells_times=False, parallel=1)
    replies = iter(["A hum.", "a hum", "A click.", "A hum."])
    service.caption = lambda request: next(replies)
    result = caption("listener", tones(1, seconds=7.5), "--timed", "--window", 2)
    assert [row[1:4] for row in result.rows] == [
        ["0.0", "4.0", "A hum."],
        ["6.0", "7.5", "A hum."],
        ["4.0", "6.0", "A click."],
    ]
    assert {request.prompt for request in service.requests} == {PROMPTS["en"]}


def test_timed_answers_are_kept_apart_from_plain_ones(service, tones, caption):
    service.caption = lambda request: "[0.0 - 1.0] a beep"
    folder = tones(1, seconds=1)
    for _ in range(2):
        assert caption("listener", folder, "--prompt", "Say.").rows == [["1000.wav", "a beep"]]
        timed = caption("listener", folder, "--prompt", "Say.", "--timed")
        assert timed.rows == [["1000.wav", "0.0", "1.0", "a beep", "1"]]
    assert len(service.requests) == 2
