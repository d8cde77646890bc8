"""How alike the sentences of two events are: by equality, by their words or by their meaning."""

from collections.abc import Collection, Iterable, Sequence
from typing import Any

import numpy as np

from earmark.metrics.measure import Floats
from earmark.progress import Progress, no_progress
from earmark.text import fluency
from earmark.text.embeddings import configured_model, embed, public_name
from earmark.text.tokens import is_chinese, join_words, words

# From this similarity on, two sentences match. See docs/validation/metrics.md for the choice.
THRESHOLDS = {"exact": 1, "words": 0.2, "semantic": 0.6}
CHINESE_WORDS_THRESHOLD = 0.45  # Its units are characters, which unrelated sentences often share.


def threshold_for(match: str, references: Sequence[str]) -> float:
    is_by_characters = match == "words" and is_chinese(references)
    return CHINESE_WORDS_THRESHOLD if is_by_characters else THRESHOLDS[match]


class SentenceMatcher:
    def __init__(
        self, match: str, texts: Iterable[str], model: str = "", progress: Progress = no_progress
    ) -> None:
        """`texts` are the sentences that are known ahead. Any others must be added."""
        self.match = match
        self._model = (model or configured_model()) if match == "semantic" else ""
        self.details = [f"match:{match}"]
        self.details += [f"model:{public_name(self._model)}"] if self._model else []
        self._known = set(texts)
        self._features = self._features_of(self._known, progress)

    def add(self, texts: set[str]) -> None:
        """Forgets the texts of the last call, or a training loop would collect all of its own."""
        if new := texts - self._features.keys():
            kept = {text: self._features[text] for text in (self._known | texts) - new}
            self._features = kept | self._features_of(new, no_progress)

    def key(self, text: str) -> str:
        """Equal for sentences that differ only in letter case, spacing and punctuation."""
        return self._features[text][0]

    def similarities(self, first: Sequence[str], second: Sequence[str]) -> Floats:
        """From 0 to 1, with a row for each of `first`. Neither may be empty."""
        keys, own = zip(*map(self._features.__getitem__, first), strict=True)
        other_keys, others = zip(*map(self._features.__getitem__, second), strict=True)
        is_equal = np.array([[a == b for b in other_keys] for a in keys], float)
        if self.match == "semantic":
            return np.maximum(is_equal, (np.array(own) @ np.array(others).T).clip(0, 1))
        if self.match == "words":  # Dice's coefficient.
            shares = [[2 * len(a & b) / (len(a) + len(b) or 1) for b in others] for a in own]
            return np.maximum(is_equal, shares)
        return is_equal

    def _features_of(
        self, texts: Collection[str], progress: Progress
    ) -> dict[str, tuple[str, Any]]:
        tokens = [words(text) for text in texts]
        keys = [join_words(own) or text for own, text in zip(tokens, texts, strict=True)]
        features: Iterable[Any] = keys
        if self.match == "semantic":
            features = embed(keys, self._model, progress)
        elif self.match == "words":
            features = map(fluency.content, tokens)
        return dict(zip(texts, zip(keys, features, strict=True), strict=True))
