"""The interface of translation back ends."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple, Protocol

BAIDU_URL = "https://fanyi-api.baidu.com/api/trans/vip/translate"
OPENAI_URL = "https://api.openai.com/v1"


class Language(NamedTuple):
    code: str  # "zh"
    name: str  # In English, for models that are told what to do in words.


class Translator(Protocol):
    def translate(
        self, texts: Sequence[str], source: Language, target: Language
    ) -> Iterator[dict[str, str]]:
        """Yields translations by their text as they arrive, so that none is lost to a later error.

        The texts are distinct and of one line each. One that is declined translates to "".
        """
