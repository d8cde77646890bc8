import time
from types import SimpleNamespace

import pytest

from earmark.errors import InputError
from earmark.services.translation.baidu import sign
from earmark.services.translation.services import find_service
from earmark.services.translation.translator import Language

from .stand_ins import KEY, baidu_error


def test_the_signature_of_baidus_worked_example():
    signature = sign("2015063000000001", "apple", "1435660288", "12345678")
    assert signature == "f89f9594663708c1605f3d736d01d2d4"


def test_text_is_signed_before_it_is_encoded_and_the_key_is_never_sent(baidu, translate):
    texts = ["a+b & c=50%", "脚步声 x"]
    assert translate("baidu", texts, "zh", "ja") == {text: text.upper() for text in texts}
    [request] = baidu.requests
    assert (request["from"], request["to"]) == ("zh", "jp")
    assert KEY not in str(request)


@pytest.mark.parametrize(("plan", "characters", "pause"), [("", 1000, 1), ("Advanced", 6000, 0.1)])
def test_requests_keep_to_the_plan(baidu, translate, waits, monkeypatch, plan, characters, pause):
    monkeypatch.setenv("EARMARK_BAIDU_PLAN", plan)
    stopped_clock = SimpleNamespace(sleep=time.sleep, monotonic=lambda: 0)
    monkeypatch.setattr("earmark.services.translation.baidu.time", stopped_clock)
    texts = [f"病房里有人的对话声{n}" for n in range(400)]
    translate("baidu", texts)
    queries = [request["q"] for request in baidu.requests]
    assert baidu.billed == texts
    assert all(len(query) <= characters and len(query.encode()) <= 6000 for query in queries)
    assert len(waits) == len(queries) - 1 > 0
    assert max(waits) == pytest.approx(pause, rel=0.5)


def test_transient_errors_are_retried(baidu, translate, waits):
    baidu.script = [baidu_error("54005"), (502, "Bad gateway", {}), baidu_error(52001)]
    assert translate("baidu", ["rain"]) == {"rain": "RAIN"}
    assert [wait for wait in waits if wait > 1] == [3, 2, 4]


def test_a_declined_or_overlong_sentence_does_not_cost_the_others(baidu, translate):
    long = "word " * 300
    found = translate("baidu", ["rain", "forbidden", "wind", long, "door"])
    assert found == {"rain": "RAIN", "forbidden": "", "wind": "WIND", long: "", "door": "DOOR"}
    assert baidu.billed == ["rain", "wind", "door"]


def test_a_dropped_line_does_not_shift_the_others(baidu, translate):
    baidu.script = [(200, {"trans_result": [{"src": "rain", "dst": "雨"}]}, {})]
    assert translate("baidu", ["…", "rain"]) == {"…": "", "rain": "雨"}


@pytest.mark.parametrize(
    ("variable", "value"),
    [("KEY", "wrong"), ("KEY", ""), ("APP_ID", "1"), ("PLAN", "gold"), ("URL", "127.0.0.1")],
)
def test_a_wrong_setting_is_named(baidu, translate, monkeypatch, variable, value):
    monkeypatch.setenv(f"EARMARK_BAIDU_{variable}", value)
    with pytest.raises(InputError, match=f"EARMARK_BAIDU_{variable}"):
        translate("baidu", ["rain"])


@pytest.mark.parametrize(
    ("answer", "cause"),
    [
        (baidu_error("54004"), "run out of credit"),
        (baidu_error("58000"), "IP address"),
        (baidu_error("58001"), "from en to zh"),
        (baidu_error("58002"), "switched off"),
        (baidu_error("12345"), "12345: Some message"),
        ((200, "<html>", {}), "not Baidu's"),
    ],
)
def test_a_lasting_error_stops_at_once_with_its_cause(baidu, translate, answer, cause):
    baidu.script = [answer]
    with pytest.raises(InputError, match=cause):
        translate("baidu", ["rain"])
    assert not baidu.requests


def test_languages_go_by_baidus_codes(baidu, waits):
    codes = {"ms": "may", "fa": "per", "bn": "ben", "pt-br": "pt", "zh-tw": "cht", "yue": "yue"}
    codes |= {"ar": "ara", "es": "spa", "fr": "fra", "ko": "kor", "sv": "swe", "vi": "vie"}
    for code in codes:
        list(find_service("baidu").open().translate(["a"], Language("en", ""), Language(code, "")))
    assert [request["to"] for request in baidu.requests] == list(codes.values())
