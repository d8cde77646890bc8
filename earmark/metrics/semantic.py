"""The `semantic` metric: (embedding cosine + content word recall) / 2 × length × fluency.

A score depends on the hypothesis, its references and the model, and on nothing else in the run.
"""

import math
from collections.abc import Hashable, Sequence
from dataclasses import dataclass
from itertools import chain
from statistics import fmean

import numpy as np
from numpy.typing import NDArray

from earmark.metrics.measure import Context, Floats, Measure
from earmark.metrics.sentences import Pair, References, Sentence
from earmark.progress import Progress, no_progress
from earmark.text import fluency
from earmark.text.embeddings import configured_model, embed, public_name
from earmark.text.tokens import join_words, words

# Round values, chosen on half the clips of Clotho-Eval (see docs/reference/metrics.md).
BROKEN_COST = 0.5
REPETITION_COST = 0.5
LENGTH_COST = 0.25
MAX_LENGTH_RATIO = 1.5  # In content words. Without a limit, a list of sounds would score well.


@dataclass(frozen=True, slots=True)
class _Features:
    vector: NDArray[np.float32]
    content: set[str]
    fluency: float


class Semantic(Measure):
    def __init__(self, context: Context) -> None:
        """Embeds the context's captions. Only `stats` can score any others."""
        self._model = context.options.model or configured_model()
        self.details = [f"model:{public_name(self._model)}"]
        texts = {each.text for each in chain(context.hypotheses, *context.references)}
        self._features = self._features_of(texts, context.progress)

    @property
    def vectors(self) -> dict[str, NDArray[np.float32]]:
        """The embedding of each known sentence, by its text."""
        return {text: features.vector for text, features in self._features.items()}

    def stats(self, pairs: Sequence[Pair], clips: Sequence[Hashable]) -> Floats:
        texts = {each.text for own, others in pairs for each in (own, *others)}
        if new := texts - self._features.keys():
            self._features |= self._features_of(new, no_progress)
        scores = np.array([self(*pair) for pair in pairs])[:, None]
        for text in new:  # Or a training loop would collect every caption that it ever made.
            del self._features[text]
        return scores

    def __call__(self, hypothesis: Sentence, references: References) -> float:
        own = self._features[hypothesis.text]
        if not own.content:
            return 0.0
        theirs = [self._features[reference.text] for reference in references]
        coverage = fmean(len(own.content & r.content) / max(len(r.content), 1) for r in theirs)
        ratio = len(own.content) / max(fmean(len(r.content) for r in theirs), 1)
        length = math.exp(-LENGTH_COST * max(1 / ratio - 1, ratio - MAX_LENGTH_RATIO, 0))
        return (self.similarity(hypothesis, references) + coverage) / 2 * length * own.fluency

    def similarity(self, hypothesis: Sentence, references: References) -> float:
        """The mean cosine of the embeddings, kept between 0 and 1."""
        own = self._features[hypothesis.text].vector
        cosine = fmean(float(own @ self._features[each.text].vector) for each in references)
        return min(max(cosine, 0.0), 1.0)

    def _features_of(self, texts: set[str], progress: Progress) -> dict[str, _Features]:
        # Models write no capitals or punctuation, so people's captions are read without them too.
        tokens = {text: words(text) for text in texts}
        vectors = embed([join_words(each) for each in tokens.values()], self._model, progress)
        return {
            text: _Features(vector, fluency.content(each), _fluency(each))
            for (text, each), vector in zip(tokens.items(), vectors, strict=True)
        }


def _fluency(tokens: list[str]) -> float:
    return (1 - BROKEN_COST * fluency.is_broken(tokens)) * (
        1 - REPETITION_COST * fluency.repeated_share(tokens)
    )
