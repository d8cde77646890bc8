"""Maps words to token ids and back."""

from collections.abc import Iterable, Sequence

PADDING, END = 0, 1
FIRST_WORD = 2
MAX_WORDS = 50  # In a caption that a model writes.


class Vocabulary:
    def __init__(self, words: Iterable[str]) -> None:
        self.words = list(words)
        self._ids = {word: number for number, word in enumerate(self.words, FIRST_WORD)}

    @classmethod
    def of(cls, captions: Iterable[Sequence[str]]) -> "Vocabulary":
        return cls(sorted({word for caption in captions for word in caption}))

    def __len__(self) -> int:
        return FIRST_WORD + len(self.words)

    def encode(self, caption: Sequence[str]) -> list[int]:
        return [*(self._ids[word] for word in caption), END]

    def decode(self, numbers: Iterable[int]) -> list[str]:
        return [self.words[number - FIRST_WORD] for number in numbers]
