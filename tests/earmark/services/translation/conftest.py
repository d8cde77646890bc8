import time

import pytest

from earmark.services.translation.services import find_service
from earmark.services.translation.translator import Language

from .stand_ins import baidu, openai  # noqa: F401

NAMES = {"de": "German", "en": "English", "ja": "Japanese", "zh": "Chinese"}


@pytest.fixture
def waits(monkeypatch):
    """The seconds that a back end would have slept."""
    slept = []
    monkeypatch.setattr(time, "sleep", lambda seconds: seconds and slept.append(seconds))
    return slept


@pytest.fixture
def translate(waits):
    def translate(service, texts, source="en", target="zh"):
        translator = find_service(service).open() if isinstance(service, str) else service
        languages = Language(source, NAMES[source]), Language(target, NAMES[target])
        return {k: v for batch in translator.translate(texts, *languages) for k, v in batch.items()}

    return translate
