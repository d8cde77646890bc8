"""CIDEr-D: the cosine similarity of TF-IDF weighted n-grams, with a length penalty."""

from collections.abc import Hashable, Sequence

import numpy as np
from scipy.sparse import csr_array

from earmark.metrics.measure import Context, Floats, Measure
from earmark.metrics.ngrams import NgramIndex, PairBatch, pair_batches
from earmark.metrics.sentences import ORDERS, Pair

SIGMA = 6.0  # Of the Gaussian penalty on the difference in length, in tokens.


class Cider(Measure):
    def __init__(self, context: Context) -> None:
        clips = context.references
        numbered = [(number, each.tokens) for number, clip in enumerate(clips) for each in clip]
        owners, sentences = zip(*numbered, strict=True)
        clip_has_sentence = csr_array((np.ones(len(owners)), (owners, np.arange(len(owners)))))
        self._index = NgramIndex(sentences)
        # The last column has no n-gram of the references, so its weight is that of any other.
        self._idf = [
            np.log(len(clips)) - np.log((clip_has_sentence @ counts > 0).sum(axis=0).clip(min=1))
            for counts in self._index.counts(sentences)
        ]

    def stats(self, pairs: Sequence[Pair], clips: Sequence[Hashable]) -> Floats:
        return np.concatenate([*map(self._scores, pair_batches(pairs))])[:, None]

    def _scores(self, batch: PairBatch) -> Floats:
        similarity = np.zeros(batch.references.shape)
        for vectors, idf in zip(self._index.counts(batch.sentences), self._idf, strict=True):
            vectors.data *= idf.take(vectors.indices, mode="clip")
            norms = np.sqrt(vectors.power(2).sum(axis=1))
            norms[norms == 0] = 1
            own = vectors[batch.hypotheses]
            for place, references in enumerate(batch.references):
                theirs = vectors[references]
                clipped = (own.minimum(theirs) * theirs).sum(axis=1)
                similarity[place] += clipped / (norms[batch.hypotheses] * norms[references])
        difference = batch.lengths[batch.hypotheses] - batch.lengths[batch.references]
        penalised = similarity / len(ORDERS) * np.exp(-(difference**2) / (2 * SIGMA**2))
        is_reference = np.arange(len(penalised))[:, None] < batch.sizes
        return 10 * penalised.mean(axis=0, where=is_reference)
