import pytest

from earmark.errors import InputError
from earmark.services.translation.services import find_service, services


def test_nothing_is_offered_until_the_environment_says_so():
    assert services() == {}
    with pytest.raises(InputError, match="No translation service is set up"):
        find_service("baidu")


def test_services_say_where_text_goes_and_hide_folders(baidu, monkeypatch):
    monkeypatch.setenv("EARMARK_TRANSLATION_MODELS", "google-t5/t5-small, /srv/models/zh-en/")
    assert {key: service.host for key, service in services().items()} == {
        "baidu": "127.0.0.1",
        "local:t5-small": "",
        "local:zh-en": "",
    }


@pytest.mark.parametrize("key", ["local", "local:/srv/other", "openai"])
def test_only_what_is_offered_can_be_chosen(monkeypatch, key):
    monkeypatch.setenv("EARMARK_TRANSLATION_MODELS", "a/one,b/two")
    with pytest.raises(InputError, match="Choose one of: local:one, local:two"):
        find_service(key)
