import pytest

from earmark.errors import InputError

from .stand_ins import KEY, completion, openai_error


def test_texts_go_in_batches_with_the_languages_named(openai, translate):
    texts = [f'say "{n}" }}' for n in range(45)]
    assert translate("openai", texts) == {text: text.upper() for text in texts}
    assert [request["model"] for request in openai.requests] == ["mini"] * 3
    assert "in English. Translate each value into Chinese" in str(openai.requests[0])


def test_json_is_found_after_reasoning_and_inside_fences(openai, translate):
    openai.script = [completion('<think>{hm}</think>Here:\n```json\n{"1": "雨"}\n```')]
    assert translate("openai", ["rain"]) == {"rain": "雨"}


def test_only_what_a_reply_left_out_is_asked_for_again(openai, translate):
    openai.script = [completion('{"1": "雨", "3": "门", "4": "?"}')]
    found = translate("openai", ["rain", "wind", "door"])
    assert found == {"rain": "雨", "wind": "WIND", "door": "门"}
    assert openai.billed == ["wind"]


def test_a_reply_that_was_cut_short_is_asked_for_in_halves(openai, translate):
    openai.script = [completion('{"1": "雨", "2": "', "length")]
    assert translate("openai", ["rain", "wind"]) == {"rain": "RAIN", "wind": "WIND"}


REFUSALS = {
    "OpenAI": completion(None, "content_filter"),
    "DeepSeek": openai_error(400, "invalid_request_error", "Content Exists Risk"),
    "Qwen": openai_error(400, "data_inspection_failed"),
    "OpenRouter": openai_error(403, 403, "Your input was flagged"),
    "inside a 200": openai_error(200, 502, "The provider returned an error"),
}


@pytest.mark.parametrize("service", REFUSALS)
def test_a_refused_sentence_does_not_cost_the_others(openai, translate, service):
    openai.refusal = REFUSALS[service]
    found = translate("openai", ["rain", "forbidden", "wind"])
    assert found == {"rain": "RAIN", "forbidden": "", "wind": "WIND"}


def test_a_model_that_only_chats_is_given_up_on(openai, translate):
    openai.script = [completion("Sure! What would you like?")] * 100
    with pytest.raises(InputError, match="does not reply with the JSON"):
        translate("openai", [str(n) for n in range(100)])
    assert len(openai.script) > 80


def test_a_rate_limit_is_waited_out_for_as_long_as_the_service_says(openai, translate, waits):
    openai.script = [
        openai_error(429, "rate_limit_exceeded", **{"Retry-After": "20"}),
        openai_error(503, "server_is_overloaded"),
    ]
    assert translate("openai", ["rain"]) == {"rain": "RAIN"}
    assert waits == [pytest.approx(20, abs=0.1), pytest.approx(1, abs=0.25)]


def test_a_service_that_stays_down_is_reported(openai, translate):
    openai.script = [openai_error(503, None)] * 13
    with pytest.raises(InputError, match=r"busy or out of reach \(HTTP 503\)"):
        translate("openai", ["rain"])


@pytest.mark.parametrize(
    ("answer", "cause"),
    [
        (openai_error(429, "insufficient_quota"), "run out of credit"),
        (openai_error(429, "project_spend_limit_exceeded"), "run out of credit"),
        (openai_error(401, "invalid_api_key", f"Incorrect key {KEY}"), "EARMARK_OPENAI_KEY"),
        (openai_error(403, None, f"{KEY} is not for this region"), "not for this region"),
        (openai_error(404, "model_not_found"), "no model mini"),
        ((400, {"error": "Just a string"}, {}), "Just a string"),
        ((200, {"choices": []}, {}), "not a chat completion"),
        ((200, "<html>", {"Content-Type": "text/html"}), "not a chat completion"),
        (openai_error(400, "invalid_request_error", "Model Not Exist"), "no model mini"),
    ],
)
def test_a_lasting_error_names_its_cause_but_not_the_key(openai, translate, answer, cause):
    openai.script = [answer] * 20
    with pytest.raises(InputError, match=cause) as error:
        translate("openai", ["rain"])
    assert KEY not in str(error.value)


def test_the_key_of_another_program_is_never_sent(openai, translate, monkeypatch):
    monkeypatch.delenv("EARMARK_OPENAI_KEY")
    monkeypatch.setenv("OPENAI_API_KEY", KEY)
    with pytest.raises(InputError, match="rejects the key"):
        translate("openai", ["rain"])


@pytest.mark.parametrize("reason", ["abort", "length"])
def test_a_reply_that_did_not_end_normally_is_not_used(openai, translate, reason):
    openai.script = [completion('<think>Perhaps {"1": "雪"}', reason)]
    assert translate("openai", ["rain", "wind"]) == {"rain": "RAIN", "wind": "WIND"}
