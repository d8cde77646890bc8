"""How much a set of captions repeats itself, counted as the paper counts it."""

from collections import Counter
from collections.abc import Sequence

from ml.metrics.results import Repetition
from ml.metrics.sentences import Sentence


def repetition(captions: Sequence[Sentence], references: Sequence[Sentence] = ()) -> Repetition:
    own, theirs = _ranked_words(captions), _ranked_words(references)

    def shared(top: int) -> float | None:
        return len(set(own[:top]) & set(theirs[:top])) / len(theirs[:top]) if theirs else None

    return Repetition(
        sentences=len(captions),
        distinct_sentences=len({caption.tokens for caption in captions if caption.tokens}),
        distinct_words=len(own),
        mean_tokens=sum(len(caption.tokens) for caption in captions) / len(captions),
        empty=sum(not caption.tokens for caption in captions),
        top_10_shared=shared(10),
        top_30_shared=shared(30),
    )


def _ranked_words(sentences: Sequence[Sentence]) -> list[str]:
    counts = Counter(token for sentence in sentences for token in sentence.tokens)
    return sorted(counts, key=lambda word: (-counts[word], word))
