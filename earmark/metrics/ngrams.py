"""Counts the n-grams of many sentences at once, as sparse matrices."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from itertools import chain, count

import numpy as np
from numpy.typing import NDArray
from scipy.sparse import csr_array

from earmark.metrics.sentences import ORDERS, Pair
from earmark.progress import batched

Tokens = tuple[str, ...]
Ints = NDArray[np.int64]

PAIRS_AT_ONCE = 5000  # Bounds the memory.
_LAST_KEY = np.iinfo(np.int64).max  # Ends each list of keys, so that any search finds an entry.


class NgramIndex:
    """Gives each n-gram of some sentences a fixed column. Other n-grams get columns after those."""

    def __init__(self, sentences: Sequence[Tokens] = ()) -> None:
        distinct = dict.fromkeys(chain.from_iterable(sentences))
        self._vocabulary = {token: number for number, token in enumerate(distinct)}
        self._keys = [np.array([_LAST_KEY])] * len(ORDERS)
        self._keys = [np.append(keys, _LAST_KEY) for keys, _ in self._count(sentences)]

    def counts(self, sentences: Sequence[Tokens]) -> list[csr_array]:
        """For n from 1 to 4, a matrix of how often each sentence has each n-gram."""
        return [matrix for _, matrix in self._count(sentences)]

    def _count(self, sentences: Sequence[Tokens]) -> Iterator[tuple[Ints, csr_array]]:
        """For each n, the sorted keys of the n-grams that occur, and the matrix of counts.

        An n-gram's key is the column of its first n − 1 tokens, joined with its last token.
        """
        vocabulary = defaultdict(count(len(self._vocabulary)).__next__, self._vocabulary)
        tokens = np.array([vocabulary[token] for each in sentences for token in each], np.int64)
        lengths = np.array([len(each) for each in sentences], np.int64)
        rows, ends = np.repeat(np.arange(len(sentences)), lengths), lengths.cumsum()

        starts, columns = np.arange(len(tokens)), np.zeros_like(tokens)
        for order, known in zip(ORDERS, self._keys, strict=True):
            fits = starts + order <= ends[rows[starts]]
            starts = starts[fits]
            joined = columns[fits] << 32 | tokens[starts + order - 1]
            keys, inverse = np.unique(joined, return_inverse=True)
            places = np.searchsorted(known, keys)
            is_new = known[places] != keys
            places[is_new] = len(known) - 1 + np.arange(is_new.sum())
            columns = places[inverse]
            shape = (len(sentences), len(known) + is_new.sum())
            yield keys, csr_array((np.ones(len(starts)), (rows[starts], columns)), shape)


class PairBatch:
    """(hypothesis, references) pairs, as indices into their distinct `sentences`.

    `references` has a column for each pair: its `sizes` references, padded by repeating the last.
    """

    def __init__(self, pairs: Sequence[Pair]) -> None:
        numbers: dict[Tokens, int] = defaultdict(count().__next__)
        self.hypotheses = np.array([numbers[hypothesis.tokens] for hypothesis, _ in pairs])
        self.sizes = np.array([len(references) for _, references in pairs])
        flat = np.array([numbers[each.tokens] for _, references in pairs for each in references])
        places = np.minimum(np.arange(self.sizes.max())[:, None], self.sizes - 1)
        self.references = flat[self.sizes.cumsum() - self.sizes + places]
        self.sentences = list(numbers)
        self.lengths = np.array([len(each) for each in self.sentences])


def pair_batches(pairs: Sequence[Pair]) -> Iterator[PairBatch]:
    return map(PairBatch, batched(pairs, PAIRS_AT_ONCE))
